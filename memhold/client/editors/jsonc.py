"""Edits JSON with comments and trailing commas in place: every byte outside the edited value stays as it was."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn

from memhold.errors import Invalid

Keys = Sequence[str | int]

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}


@dataclass
class _Node:
    start: int
    end: int
    value: Any
    members: list["_Member"] = field(default_factory=list)


@dataclass
class _Member:
    key: str | int
    start: int
    node: _Node
    comma: int | None = None


class _Parser:
    """Finds the structure and its positions. Strings, numbers and literals are left to the standard library."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.scalars = json.JSONDecoder()

    def skip(self, at: int) -> int:
        gap = _GAP.match(self.text, at)
        return gap.end() if gap else at

    def fail(self, expected: str, at: int) -> NoReturn:
        raise json.JSONDecodeError(f"Expecting {expected}", self.text, at)

    def node(self, start: int) -> _Node:
        closer = _CLOSERS.get(self.text[start : start + 1])
        if closer is None:
            value, end = self.scalars.raw_decode(self.text, start)
            return _Node(start, end, value)
        members: list[_Member] = []
        at = self.skip(start + 1)
        while not self.text.startswith(closer, at):
            if members and members[-1].comma is None:
                self.fail(f"',' or '{closer}'", at)
            member = self.property(at) if closer == "}" else _Member(len(members), at, self.node(at))
            members.append(member)
            at = self.skip(member.node.end)
            if self.text.startswith(",", at):
                member.comma = at
                at = self.skip(at + 1)
        values = {member.key: member.node.value for member in members}
        return _Node(start, at + 1, values if closer == "}" else list(values.values()), members)

    def property(self, start: int) -> _Member:
        if not self.text.startswith('"', start):
            self.fail("a name in double quotes", start)
        name = self.node(start)
        colon = self.skip(name.end)
        if not self.text.startswith(":", colon):
            self.fail("':'", colon)
        return _Member(name.value, start, self.node(self.skip(colon + 1)))


class JsonDocument:
    """A JSON object as text. Raises `Invalid` if the text is not one; an empty text counts as `{}`."""

    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        if _GAP.match(text).end() == len(text):  # type: ignore[union-attr]  # the pattern matches everywhere
            text += ("" if not text or text.endswith("\n") else self._newline) + "{}" + self._newline
        self._load(text)
        first = self._root.members[0].start if self._root.members else 0
        self._step = (self._indent(first) if self._starts_line(first) else "") or "  "

    @property
    def value(self) -> dict[str, Any]:
        return dict(self._root.value)

    def put(self, keys: Keys, value: object) -> None:
        """Sets a value, making the objects that lead to it. An index one past a list's end appends."""
        node = self._root
        for depth, key in enumerate(keys):
            member = self._member(node, key)
            if member is None:
                for inner in reversed(keys[depth + 1 :]):
                    value = [value] if isinstance(inner, int) else {inner: value}
                self._append(node, key, value)
                return
            node = member.node
        if node.value != value:
            self._splice((node.start, node.end, self._render(value, self._indent(node.start))))

    def delete(self, keys: Keys, *, only_if_empty: bool = False) -> None:
        """Removes a value if it is there. A container that still holds a comment is not empty."""
        parent, member = self._root, None
        for key in keys:
            parent = member.node if member else parent
            member = self._member(parent, key)
            if member is None:
                return
        if member is None or (only_if_empty and not self._is_bare(member.node)):
            return
        start, end = member.start, member.node.end
        cuts = []
        if member.comma == end:
            end += 1
        elif member.comma is not None:
            cuts.append((member.comma, member.comma + 1, ""))
        elif len(parent.members) > 1 and (comma := parent.members[-2].comma) is not None:
            cuts.append((comma, comma + 1, ""))
        before, after = self.text[parent.start + 1 : start], self.text[end : parent.end - 1]
        if not before.strip() and not after.strip():
            start, end = parent.start + 1, parent.end - 1
        elif not self._starts_line(start):
            start -= len(before) - len(before.rstrip(" \t"))
        elif rest_of_line := re.match(r"[ \t]*\r?\n", after):
            start, end = start - len(self._indent(start)), end + rest_of_line.end()
        self._splice((start, end, ""), *cuts)

    def _load(self, text: str) -> None:
        parser = _Parser(text)
        try:
            root = parser.node(parser.skip(0))
            if (end := parser.skip(root.end)) != len(text):
                parser.fail("the end of the file", end)
        except json.JSONDecodeError as error:
            raise Invalid(f"it is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})") from None
        except (RecursionError, ValueError):
            raise Invalid("it is nested too deeply or holds an oversized number") from None
        if not isinstance(root.value, dict):
            raise Invalid("it does not hold a JSON object")
        self.text, self._root = text, root

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in sorted(edits, reverse=True):
            text = text[:start] + new + text[end:]
        self._load(text)

    def _append(self, parent: _Node, key: str | int, value: object) -> None:
        label = "" if isinstance(key, int) else json.dumps(key) + ": "
        last = parent.members[-1] if parent.members else None
        if last and "\n" not in self.text[parent.start : parent.end]:
            self._splice((last.node.end, last.node.end, f", {label}{json.dumps(value, ensure_ascii=False)}"))
            return
        outer = self._indent(parent.start)
        indent = self._indent(last.start) if last and self._starts_line(last.start) else outer + self._step
        # After any comments, so that each stays beside the member that it describes.
        at = len(self.text[: parent.end - 1].rstrip(" \t\r\n"))
        new = self._newline + indent + label + self._render(value, indent)
        if last and last.comma is not None:
            new += ","
        if "\n" not in self.text[at : parent.end]:
            new += self._newline + outer
        if last and last.comma is None:
            self._splice((last.node.end, at, "," + self.text[last.node.end : at] + new))
        else:
            self._splice((at, at, new))

    def _render(self, value: object, indent: str) -> str:
        return json.dumps(value, indent=self._step, ensure_ascii=False).replace("\n", self._newline + indent)

    def _is_bare(self, node: _Node) -> bool:
        return isinstance(node.value, dict | list) and not self.text[node.start + 1 : node.end - 1].strip()

    def _indent(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _starts_line(self, at: int) -> bool:
        return not self.text[self.text.rfind("\n", 0, at) + 1 : at].strip()

    @staticmethod
    def _member(node: _Node, key: str | int) -> _Member | None:
        # Of two members with one name, JSON readers keep the last.
        return next((member for member in reversed(node.members) if member.key == key), None)
