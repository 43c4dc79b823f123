"""Rows with named columns, from CSV or JSON: which column holds which field, and the memory that a row makes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from memhold.client.importing import dates, fields
from memhold.client.importing.entries import DELETED, Entry, Item, Skipped, Unreadable

# For each field, the names that it goes by, the likeliest first.
NAMES = {
    "content": "content text memory body note notes message fact observation statement description summary comment",
    "title": "title subject name heading headline",
    "content_type": "contenttype type memorytype kind category",
    "tags": "tags tag labels keywords categories",
    "occurred_at": "occurredat date createdat created timestamp datetime createdtime datecreated createdon time when",
    "expires_at": "expiresat expires expiry expirationdate",
    "session": "session sessionid conversation conversationid",
    "namespace": "namespace",
    "key": "key",
    "pinned": "pinned pin starred",
    "author": "author createdby user userid by speaker",
    "source": "source",
    "status": "status state",
    "deleted": "deleted isdeleted deletedat",
}


def plain(name: str) -> str:
    """`Created At (UTC)`, `created_at` and `createdAt` are one name."""
    return re.sub(r"[\W_]+", "", re.sub(r"\([^()]*\)", "", name)).casefold() or name.strip()


def match(header: Iterable[str], given: Mapping[str, str]) -> dict[str, list[str]]:
    """The columns that may hold each field, the likeliest first."""
    columns: dict[str, str] = {}
    for name in header:
        columns.setdefault(plain(name), name)
    taken = {plain(name) for name in given.values()}
    found = {}
    for field, names in NAMES.items():
        wanted = [plain(given[field])] if field in given else [name for name in names.split() if name not in taken]
        if present := [columns[name] for name in wanted if name in columns]:
            found[field] = present
    return found


def no_content(header: Iterable[str], given: Mapping[str, str], noun: str) -> Unreadable:
    found = ", ".join(repr(name[:30]) for name in list(header)[:12]) or "none"
    missing = (
        f"no {noun} is called {given['content']!r}" if "content" in given else f"no {noun} is known to hold the text"
    )
    by_number = ", or by its number if there is no header" if noun == "column" else ""
    return Unreadable(f"{missing} (found: {found}); name it with --column NAME{by_number}")


def convert(
    place: str, row: Mapping[str, Any], columns: Mapping[str, list[str]], order: dates.DateOrder | None, source: str
) -> Iterator[Entry]:
    cells = {field: row.get(names[0]) for field, names in columns.items()}
    cells = {field: cell for field, cell in cells.items() if field == "content" or not fields.is_placeholder(cell)}
    status = str(cells.get("status", "")).strip().lower()
    if status in ("deleted", "forgotten") or _says_deleted(cells.get("deleted")):
        yield Skipped(place, DELETED)
        return
    when = cells.get("occurred_at")
    clock = next((row.get(name) for name in columns.get("occurred_at", [])[1:] if plain(name) == "time"), None)
    if isinstance(when, str) and ":" not in when and isinstance(clock, str) and re.match(r"\s*\d\d?:\d\d", clock):
        when = f"{when} {clock}"
    content, title = fields.text(cells, "content").strip(), fields.text(cells, "title")
    yield Item(
        place,
        content or title.strip(),
        title=title if content else "",
        content_type=fields.text(cells, "content_type"),
        namespace=fields.text(cells, "namespace").strip(),
        tags=fields.names(cells.get("tags")),
        occurred_at=dates.timestamp(when, order),
        expires_at=dates.timestamp(cells.get("expires_at"), order),
        session=fields.text(cells, "session").strip(),
        key=fields.text(cells, "key").strip(),
        pinned=fields.flag(cells.get("pinned")),
        archived=status == "archived",
        source=fields.origin(_label(cells.get("source")) or source, _label(cells.get("author"))),
    )


def _label(value: object) -> str:
    return str(value.get("name", "") if isinstance(value, dict) else value or "").strip()


def _says_deleted(value: object) -> bool:
    try:
        return fields.flag(value)
    except Unreadable:
        return dates.timestamp(value, "dmy" if dates.order_of([str(value)]) != "mdy" else "mdy") is not None
