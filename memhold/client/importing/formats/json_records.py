"""JSON or JSON Lines from any tool: objects with a field that holds the text, or plain strings."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from memhold.client.importing import columns, dates, fields
from memhold.client.importing.entries import Entry, Failed, Item, Notice, Skipped, Unreadable, each
from memhold.client.importing.files import File
from memhold.client.importing.json_file import looks_like_json

NAME = "json"


def recognises(file: File) -> bool:
    if file.suffix in (".json", ".jsonl", ".ndjson"):
        return True
    if file.suffix in (".md", ".markdown"):
        return file.alone and holds_text(file) and not file.json.error
    # `["a", b] is a list` and `{"title"},text` are not JSON, though they start like it.
    return looks_like_json(file.head) and (any(file.json.sample) or not file.json.error or not file.suffix)


def read(file: File) -> Iterator[Entry]:
    given = file.options.columns
    match = lru_cache(64)(lambda keys: columns.Columns(keys, given))
    under = _list_of_records(file)
    if under is None and not holds_text(file):
        if not looks_like_json(file.head):
            raise Unreadable(f"not JSON records: it starts with {file.head.strip()[:30]!r}")
        if file.json.error:
            raise Unreadable(file.json.error)
        if re.fullmatch(r"\[\s*\]", file.head.strip()):
            yield Skipped(file.name, "an empty list")
            return
        raise columns.no_content(file.json.sample[0] if file.json.sample else [], given, "field")

    def date_cells() -> Iterator[tuple[str, str]]:
        for found in file.json.records(under):
            if not isinstance(found, Failed) and isinstance(row := found[1], dict):
                for field in ("occurred_at", "expires_at"):
                    yield from ((found[0], str(row[name])) for name in match(tuple(row)).fields.get(field, [])[:1])

    def convert(place: str, value: Any) -> Iterator[Entry]:
        if isinstance(value, str):
            yield Item(place, value, source=NAME)
            return
        row = fields.record(value)
        matched = match(tuple(row))
        if not matched.holds_text:
            raise columns.no_content(row, given, "field")
        unseen.difference_update(matched.fields)
        yield from matched.convert(place, row, order, NAME)

    unseen = set(given) - {"content"}
    order = file.options.date_order or (None if file.json.error else dates.settle_order(date_cells()))
    yield from each(file.json.records(under), convert)
    if under is not None:
        yield from fields.unread(file.json.envelope, under)
    yield from (Notice(file.name, f"no field is called {given[field]!r}; check --column") for field in sorted(unseen))


def holds_text(file: File) -> bool:
    """Whether there is anything here that this reader would take."""
    strings = re.match(r'\s*(```\w*\s+)?\[\s*"', file.head) is not None
    return strings or _has_content(file, file.json.sample) or _list_of_records(file) is not None


def _list_of_records(file: File) -> str | None:
    """The list that holds the records, in a file like {"notes": [...]}."""
    envelope = file.json.envelope
    if any(isinstance(value, str) and columns.plain(name) == "content" for name, value in envelope.items()):
        return None
    for name, value in envelope.items():
        if isinstance(value, list) and value:
            strings = name.lower() in ("memories", "notes", "facts") and isinstance(value[0], str)
            if strings or _has_content(file, value):
                return name
    return None


def _has_content(file: File, records: list[Any]) -> bool:
    return any(isinstance(row, dict) and columns.Columns(row, file.options.columns).holds_text for row in records)
