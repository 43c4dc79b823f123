"""Values of a foreign record, taken as the type that is needed or refused with a reason."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from memhold.client.importing.entries import LeftOut, Unreadable

_YES = {"true", "yes", "y", "1", "1.0", "x", "on", "t", "pinned", "✓", "✔", "wahr", "ja", "vrai", "oui", "sí", "si"}
_NO = {"false", "no", "n", "0", "0.0", "", "off", "f", "falsch", "nein", "faux", "non", "falso"}
_PLACEHOLDERS = {"", "-", "–", "—", "n/a", "#n/a", "na", "nan", "none", "null", "~", "\\n"}
_KINDS = {dict: "an object", list: "a list", str: "text", bool: "true or false", type(None): "null"}


class Repeated(list[str]):
    """A row's cells under columns of one name."""


def _wrong(value: object, what: str, wanted: str) -> Unreadable:
    return Unreadable(f"{what} is {_KINDS.get(type(value), 'a number')}, where {wanted} was expected")


def record(value: object, what: str = "the record") -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _wrong(value, what, "an object")
    return value


def part(parent: Mapping[str, Any], key: str) -> dict[str, Any]:
    """An optional object inside a record."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def listed(parent: Mapping[str, Any], key: str) -> list[Any]:
    value = parent.get(key)
    if value is None:
        return []
    if not isinstance(value, list):
        raise _wrong(value, f"`{key}`", "a list")
    return value


def text(parent: Mapping[str, Any], *keys: str) -> str:
    """The first of `keys` that holds any."""
    for key in keys:
        value = parent.get(key)
        if isinstance(value, dict | list):
            raise _wrong(value, f"`{key}`", "text")
        if value is not None and str(value).strip():
            return str(value)
    return ""


def is_placeholder(value: object) -> bool:
    """Whether a cell says, in one of the usual ways, that it holds nothing."""
    return value is None or (isinstance(value, str) and value.strip().lower() in _PLACEHOLDERS)


def flag(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in _YES and word not in _NO and not is_placeholder(value):
        raise Unreadable(f"{word[:40]!r} is neither yes nor no; write true or false")
    return word in _YES


def names(value: object) -> list[str]:
    """Tags or ids: a list, or one string of them."""
    if isinstance(value, str):
        inner = value.strip()
        if inner.startswith("[") and inner.endswith("]") and not inner.startswith("[["):
            value = [name.strip().strip("'\"") for name in inner[1:-1].split(",")]
        else:
            value = re.split(r"[,;|\n]|\s(?=#)", inner)
    if isinstance(value, dict):
        raise _wrong(value, "a list of names", "a list")
    if not isinstance(value, list):
        value = [value]
    value = _unmangled(value)
    found = (entry.get("name") if isinstance(entry, dict) else entry for entry in value)
    return [name for entry in found if entry is not None and (name := str(entry).strip().lstrip("#"))]


def _unmangled(entries: list[Any]) -> list[Any]:
    """Some tools took a list's JSON for its only entry, or cut that text at its commas or into letters."""
    if not entries or not all(isinstance(entry, str) for entry in entries):
        return entries
    in_letters = all(len(entry) <= 1 for entry in entries) and (entries[0] == "[" or "," in entries)
    whole = ("" if in_letters else ",").join(entries).strip()
    if in_letters or (whole[:1] + whole[-1:] == "[]" and not whole.startswith("[[")):
        return [name.strip("[]'\"\\ ") for name in whole.split(",")]
    return entries


def joined(parent: Mapping[str, Any], key: str) -> str:
    """As `text`, for a cell that may be several, under columns of one name."""
    value = parent.get(key)
    return "\n\n".join(value) if isinstance(value, Repeated) else text(parent, key)


def person(value: object) -> str:
    """A name, given as text or as an object."""
    return str((value.get("name") or value.get("login") or "") if isinstance(value, dict) else value or "").strip()


def rest(row: Mapping[str, Any], *taken: str) -> dict[str, Any]:
    """A record's other fields, for its metadata. Those in its own `metadata` keep their names."""
    others = {name: value for name, value in row.items() if name not in taken}
    if own := part(others, "metadata"):
        del others["metadata"]
    return others | {f"metadata.{name}" if name in others else name: value for name, value in own.items()}


def unread(row: Mapping[str, Any], *read: str) -> Iterator[LeftOut]:
    """Names the fields of something that is not itself a memory, such as a conversation or a whole file."""
    return (LeftOut(f"field `{name[:60]}`") for name, value in row.items() if name not in read and value)


def as_lines(fields: Mapping[str, Any]) -> str:
    """Fields as text, which keeps them searchable."""
    return "\n".join(f"{name}: {_plain(value)}" for name, value in fields.items() if value not in (None, "", [], {}))


def _plain(value: object) -> str:
    if isinstance(value, list) and all(isinstance(entry, str) for entry in value):
        return "; ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def origin(tool: str, *authors: str) -> str:
    """The note on where a memory came from, and who wrote it there."""
    named = ", ".join(dict.fromkeys(author for author in authors if author))
    return f"{tool}, by {named}" if named else tool
