"""The console as someone without JavaScript uses it: by the words on its links and buttons."""

from urllib.parse import urlsplit

from starlette.routing import compile_path

from memhold.server.console.sections import PAGES
from tests.support.markup import Document


def main_of(page):
    return Document(page.html).find("main")[0]


def press(visitor, label, /, **typed):
    """Sends the form of the first button whose text starts with `label`."""
    page = visitor.page
    for element, form in zip(Document(page.html).find("form"), page.forms, strict=True):
        for button in element.find("button"):
            if button.text.startswith(label):
                action = button.attributes.get("formaction", form.action)
                return visitor.send("POST", action, form.values | typed)
    raise AssertionError(f"no button {label!r} in: {page.text}")


def links(page):
    """Those to pages of the console."""
    found = (attributes.get("href", "") for tag, attributes in page.tags if tag == "a")
    return [link.partition("#")[0] for link in found if link.startswith("/") and not link.startswith("/client")]


def route_of(method, address):
    path = urlsplit(address).path
    return next(page for page in PAGES if page.method == method and compile_path(page.path)[0].match(path))


def crawl(visitor, *start, each_kind=2):
    """Follows links within the console, loading a few pages of each route and set of parameters."""
    queue, seen, loaded = list(start), set(start), {}
    for address in queue:
        names = sorted(part.partition("=")[0] for part in urlsplit(address).query.split("&"))
        kind = (route_of("GET", address).path, *names)
        loaded[kind] = loaded.get(kind, 0) + 1
        if address in start or loaded[kind] <= each_kind:
            yield (page := visitor.get(address))
            queue += [link for link in dict.fromkeys(links(page)) if link not in seen and link != "/client"]
            seen.update(queue)
