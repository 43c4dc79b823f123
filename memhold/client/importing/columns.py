"""Rows with named columns, from CSV or JSON: which column holds which field, and the memory that a row makes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from memhold.client.importing import dates, fields, former, trackers
from memhold.client.importing.entries import DELETED, Entry, Item, LeftOut, Skipped, Unreadable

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
# A Notion database's columns are its owner's, so a Key or a Status there is not a memory's.
_OF_A_DATABASE = ("content", "content_type", "tags", "occurred_at", "author")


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


class Columns:
    """What the columns of one header mean. `titled_by` names one that makes a memory even without any text."""

    def __init__(self, header: Iterable[str], given: Mapping[str, str], titled_by: str | None = None) -> None:
        header = list(header)
        self._by_name_alone = match(header, given)
        self.fields = dict(self._by_name_alone)
        self.tracker = None if "content" in given else trackers.recognise({plain(n): n for n in reversed(header)})
        self.holds_text = bool("content" in self.fields or self.tracker or titled_by)
        texts = self.fields.get("content", [])
        if self.tracker:
            # A tracker's own Key, Source or Name means something else than a memory's.
            for field in {"key", "namespace", "source", "session", "title", "content"} - given.keys():
                self.fields.pop(field, None)
            if self.tracker.author and "author" not in given:
                self.fields["author"] = [self.tracker.author]
        elif titled_by:
            self.fields = {field: self.fields[field] for field in _OF_A_DATABASE if field in self.fields}
            self.fields["title"] = [titled_by]
        elif "title" not in self.fields and [plain(name) for name in texts[:2]] == ["description", "summary"]:
            self.fields |= {"title": [texts[1]], "content": [texts[0], *texts[2:]]}
        self._reread = self.fields != self._by_name_alone or len(texts) > 1 or self.tracker is not None
        self._former_seen: set[int] = set()

    def convert(
        self, place: str, row: Mapping[str, Any], order: dates.DateOrder | None, source: str
    ) -> Iterator[Entry]:
        cells, taken = self._cells(row)
        status = str(cells.get("status", "")).strip().lower()
        if status in ("deleted", "forgotten") or _says_deleted(cells.get("deleted")):
            yield Skipped(place, DELETED)
            return
        content, title = fields.joined(cells, "content").strip(), fields.text(cells, "title")
        if self.tracker:
            summary, content = self.tracker.text(row)
            title = title or summary
            taken += [self.tracker.summary, self.tracker.description or ""]
            taken += [self.tracker.comments or ""] if self.tracker.comments_in(row) else []
        when = self._when(row, cells, taken)
        others = {name: cell for name, cell in fields.rest(row, *taken).items() if cell not in ("", None)}
        if self.tracker and self.tracker.name == "github" and others != (kept := trackers.without_api_details(others)):
            others = kept
            yield LeftOut("GitHub's internal ids and API addresses")
        item = Item(
            place,
            content or title.strip(),
            title=title if content else "",
            content_type=fields.text(cells, "content_type"),
            namespace=fields.text(cells, "namespace").strip(),
            tags=_tags(cells.get("tags")),
            occurred_at=dates.timestamp(when, order),
            expires_at=dates.timestamp(cells.get("expires_at"), order),
            session=fields.text(cells, "session").strip(),
            key=fields.text(cells, "key").strip(),
            pinned=fields.flag(cells.get("pinned")),
            archived=status == "archived",
            source=fields.origin(fields.person(cells.get("source")) or source, fields.person(cells.get("author"))),
            metadata=others,
        )
        # Of rows that used to be read alike, only the first was stored.
        if self._reread and hash(before := former.row(row, self._by_name_alone)) not in self._former_seen:
            self._former_seen.add(hash(before))
            item.former = [before]
        yield item

    def _cells(self, row: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """Each field's cell, and the columns of which nothing remains for the metadata."""
        cells: dict[str, Any] = {}
        taken = []
        for field, names in self.fields.items():
            name = next((name for name in names if row.get(name)), names[0]) if field == "content" else names[0]
            cell = row.get(name)
            if field != "content" and fields.is_placeholder(cell):
                taken.append(name)
            elif isinstance(cell, fields.Repeated) and field not in ("content", "tags"):
                cells[field] = cell[0]
            else:
                cells[field] = cell
                if field != "status" and not isinstance(cell, dict):
                    taken.append(name)
        return cells, taken

    def _when(self, row: Mapping[str, Any], cells: Mapping[str, Any], taken: list[str]) -> object:
        """The date, with the time of day if that has a column of its own."""
        when = cells.get("occurred_at")
        name = next((name for name in self.fields.get("occurred_at", [])[1:] if plain(name) == "time"), "")
        clock = row.get(name) if name else None
        if isinstance(when, str) and ":" not in when and isinstance(clock, str) and re.match(r"\s*\d\d?:\d\d", clock):
            taken.append(name)
            return f"{when} {clock}"
        return when


def _tags(cell: object) -> list[str]:
    return [tag for one in (cell if isinstance(cell, fields.Repeated) else [cell]) for tag in fields.names(one)]


def _says_deleted(value: object) -> bool:
    try:
        return fields.flag(value)
    except Unreadable:
        return dates.timestamp(value, "dmy" if dates.order_of([str(value)]) != "mdy" else "mdy") is not None
