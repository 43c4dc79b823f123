"""Makes a refusal name a field as its form does: “Happened”, and not `occurred_at`."""

import re
from html.parser import HTMLParser

# `tags.3` is the fourth item of the field `tags`.
_ARGUMENT = re.compile(r"`(\w+)(?:\.\d+)?`")


def in_the_forms_words(message: str, html: str) -> str:
    """The labels are read from the page that shows the message, so the two cannot drift apart."""
    if not _ARGUMENT.search(message):
        return message
    page = _Labels()
    page.feed(html)
    labels = {name: label for name, key in page.controls.items() if (label := page.words.get(key))}
    return _ARGUMENT.sub(lambda found: f"“{labels[found[1]]}”" if found[1] in labels else found[0], message)


class _Labels(HTMLParser):
    """A label's words are its first piece of text. It holds its control, or names the control's id with `for`."""

    def __init__(self) -> None:
        super().__init__()
        self.controls: dict[str, str] = {}
        self.words: dict[str, str] = {}
        self._open_label: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given, place = dict(attrs), str(self.getpos())
        if tag == "label":
            self._open_label = given.get("for") or place
        elif tag in ("input", "select", "textarea") and given.get("type") not in ("hidden", "radio", "checkbox"):
            if spoken := given.get("aria-label"):
                self.words[place] = spoken
            self.controls[given.get("name") or ""] = self._open_label or (place if spoken else given.get("id")) or ""

    def handle_endtag(self, tag: str) -> None:
        if tag == "label":
            self._open_label = None

    def handle_data(self, data: str) -> None:
        if self._open_label and data.strip():
            self.words.setdefault(self._open_label, data.strip())
