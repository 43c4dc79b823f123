"""A browser without JavaScript: it keeps cookies, follows the server's own redirects and fills in forms."""

import base64
import hmac
from contextlib import contextmanager
from dataclasses import dataclass, field
from html.parser import HTMLParser
from http.cookies import SimpleCookie
from urllib.parse import urlencode, urlsplit

from memhold.client.http import Client
from memhold.client.transports import through_urllib
from tests.support.servers import TIMEOUT

PASSWORD = "seven green kettles"


@dataclass
class Form:
    """`values` are what a browser would send untouched; `buttons` are (name, value) pairs."""

    method: str
    action: str | None
    values: dict = field(default_factory=dict)
    buttons: list = field(default_factory=list)


class Page(HTMLParser):
    """`text` is what a reader sees, and `tags` every element as (name, attributes)."""

    def __init__(self, path, response):
        super().__init__()
        self.path, self.status, self.headers = path, response.status, response.headers
        self.html, self.location = response.body.decode(errors="replace"), response.headers.get("location")
        self.forms, self.tags, self._words, self._control = [], [], [], None
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.tags.append((tag, given))
        name, values = given.get("name"), self.forms[-1].values if self.forms else {}
        if tag == "form":
            self.forms.append(Form(given.get("method", "get").upper(), given.get("action")))
        elif tag == "button" and self.forms:
            self.forms[-1].buttons.append((name, given.get("value")))
        elif tag == "input" and name and (given.get("type") not in ("checkbox", "radio") or "checked" in given):
            values.setdefault(name, []).append(given.get("value") or "")
        elif tag in ("select", "textarea"):
            self._control = (tag, name)
        elif tag == "option" and self._control and ("selected" in given or self._control[1] not in values):
            values[self._control[1]] = [given.get("value") or ""]

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._control = None

    def handle_data(self, data):
        self._words.append(data)
        if self._control and self._control[0] == "textarea":
            self.forms[-1].values[self._control[1]] = [data.removeprefix("\n")]

    def form(self, action=None):
        return next(form for form in self.forms if action in (None, form.action))


class _CookieClient(Client):
    def __init__(self, url, cookies):
        super().__init__(url, timeout=TIMEOUT, transport=through_urllib)
        self._cookies = cookies

    @contextmanager
    def _open(self, *arguments):
        with super()._open(*arguments) as incoming:
            for name, value in incoming.headers:
                if name == "set-cookie":
                    self._cookies.load(value)
            yield incoming


class Visitor:
    """`page` is the last one loaded. A redirect to another site is not followed: see `page.location`."""

    def __init__(self, url):
        self.url, self.cookies, self.page = url, SimpleCookie(), None

    def send(self, method, path, fields=None, headers=None, follow=True):
        cookie = "; ".join(f"{name}={morsel.value}" for name, morsel in self.cookies.items() if morsel.value)
        usual = {"Accept": "text/html", "Content-Type": "application/x-www-form-urlencoded", "Cookie": cookie}
        body = None if fields is None else urlencode(fields, doseq=True).encode()
        path = path.removeprefix(self.url)
        assert path.startswith("/"), path
        response = _CookieClient(self.url, self.cookies).send(method, path, body, usual | (headers or {}))
        page = self.page = Page(path, response)
        return self.get(page.location) if follow and (page.location or "").startswith("/") else page

    def get(self, path, **options):
        return self.send("GET", path, **options)

    def post(self, path, /, **fields):
        """With the CSRF token of the last page."""
        token = next(form.values["csrf"] for form in self.page.forms if "csrf" in form.values)
        return self.send("POST", path, {"csrf": token, **fields})

    def submit(self, action=None, /, **changes):
        """Sends the page's first form, or the one with that action. None leaves a field out."""
        form = self.page.form(action)
        values = {name: value for name, value in (form.values | changes).items() if value is not None}
        if form.method == "GET":
            return self.get(f"{urlsplit(form.action or self.page.path).path}?{urlencode(values, doseq=True)}")
        return self.send("POST", form.action or self.page.path, values)

    def sign_in(self, team, username, password=PASSWORD):
        """On the form in view, if there is one."""
        if not self.page or not any(form.action == "/sign-in" for form in self.page.forms):
            self.get("/sign-in")
        return self.submit("/sign-in", team=team, username=username, password=password)

    @property
    def signed_in(self):
        return self.get("/sign-in", follow=False).status == 303


def join(team, name, role=None):
    """Gives a person, new or not, the usual password, and returns their browser, signed in."""
    team._people.add(name)
    visitor = Visitor(team.server.url)
    visitor.get(team.api("POST", f"/users/{name}/invitation", role=role)["path"])
    visitor.submit(password=PASSWORD)
    return visitor


def one_time_code(secret, moment):
    """RFC 6238, as an authenticator app does it."""
    digest = hmac.digest(base64.b32decode(secret), int(moment // 30).to_bytes(8), "sha1")
    start = digest[-1] & 15
    return f"{(int.from_bytes(digest[start : start + 4]) & 0x7FFFFFFF) % 10**6:06}"
