"""The documents that a conversation makes and edits: claude.ai's artifacts and ChatGPT's canvases."""

import re
from collections.abc import Iterator
from dataclasses import replace

from memhold.client.importing.entries import Entry, Item, LeftOut, Notice

# An edit can multiply a text, so one whose result would be longer than this is not applied.
_LONGEST = 1 << 20
_MOST_MATCHES = 10_000
# Each edit copies its document. This many characters are copied for one conversation, and later edits are not applied.
_MOST_COPIED = 1 << 28


def document(message: Item, kind: str, name: str, text: str, number: object) -> Item:
    """A document as a memory of its own, with the date, session and author of the message that it came with."""
    return replace(
        message,
        place=f"{message.place}, {kind} {name[:60] or number}",
        content=text.strip(),
        title=name or f"{message.title}: {kind}".lstrip(": "),
        identity=f"{message.identity}:{kind}:{number}",
        metadata={"document": kind, "conversation": message.title},
        tags=[],
        former=[],
    )


class Drafts:
    """Follows the edits of one conversation, and gives each document as it was left."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._texts: dict[str, str] = {}
        self._titles: dict[str, str] = {}
        self._messages: dict[str, Item] = {}
        self._unapplied: dict[str, list[str]] = {}
        self._versions = 0
        self._copied = 0
        self.latest = ""

    def __contains__(self, name: str) -> bool:
        return name in self._texts

    def write(self, message: Item, name: str, text: str, title: str = "") -> None:
        self._texts[name], self._messages[name], self.latest = text, message, name
        self._titles[name] = title or self._titles.get(name, "")
        self._versions += 1

    def replace_text(self, message: Item, name: str, old: str, new: str) -> None:
        text = self._to_edit(name)
        self._edit(message, name, text.replace(old, new, 1) if old and old in text else None, new)

    def replace_pattern(self, message: Item, name: str, pattern: str, new: str, *, everywhere: bool) -> None:
        if pattern in (".*", "(?s).*", r"[\s\S]*"):
            self._unapplied.pop(name, None)
            self.write(message, name, new)
        else:
            text = self._to_edit(name)
            self._edit(message, name, _substituted(text, pattern, new, everywhere) if text else None, new)

    def _to_edit(self, name: str) -> str:
        text = self._texts.get(name, "")
        self._copied += len(text)
        return text if self._copied <= _MOST_COPIED else ""

    def _edit(self, message: Item, name: str, result: str | None, new: str) -> None:
        if result is None:
            self._unapplied.setdefault(name, []).append(new)
        self.write(message, name, self._texts.get(name, "") if result is None else result)

    def entries(self) -> Iterator[Entry]:
        for name, text in self._texts.items():
            unapplied = self._unapplied.get(name, [])
            item = document(self._messages[name], self._kind, self._titles[name], "\n\n".join([text, *unapplied]), name)
            if unapplied:
                yield Notice(item.place, "an edit did not fit its document, so its text was added at the end")
            yield item
        if self._versions > len(self._texts):
            yield LeftOut("earlier versions of artifacts and canvases", self._versions - len(self._texts))


def _substituted(text: str, pattern: str, new: str, everywhere: bool) -> str | None:
    """None if it cannot be done. The pattern comes from the file, so it runs in RE2, whose time is linear."""
    try:
        import re2
    except ModuleNotFoundError:
        return None
    options = re2.Options()
    options.dot_nl, options.log_errors = True, False
    template = re.split(r"\\(\d)", new)  # Every second piece is a group's number.
    pieces, at, size = [], 0, len(text)
    try:
        for number, match in enumerate(re2.compile(pattern, options).finditer(text)):
            groups = {piece: match.group(int(piece)) or "" for piece in set(template[1::2])}
            filled = [groups[piece] if place % 2 else piece for place, piece in enumerate(template)]
            if (size := size + sum(map(len, filled))) > _LONGEST or number > _MOST_MATCHES:
                return None
            pieces += [text[at : match.start()], *filled]
            at = match.end()
            if not everywhere:
                break
    except (re2.error, IndexError, UnicodeError):
        return None
    return "".join([*pieces, text[at:]]) if pieces else None
