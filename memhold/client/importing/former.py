"""The titles and texts that release 0.1.0 made of what is now read differently.

The server knows an item again by its title and text. So an item is sent with the ones that it used to have, and an
import that 0.1.0 made adds nothing when it is run again. What these functions return must therefore never change.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import Entry, Former, Item
from memhold.client.importing.files import File
from memhold.schemas.importing import MOST_FORMER

_DATES = ("occurred_at", "date", "created", "created_at", "date_created", "creation_date")
_TAKEN = (
    *(("content_type", "type"), ("session",), ("pinned",), ("archived",), ("source",), ("author",)),
    *(_DATES, ("expires_at", "expires"), ("permalink",)),
)
_DROPPED = ("cssclass", "cssclasses", "publish", "layout", "modified", "updated", "updated_at", "date_modified")


def note(file: File, front_matter: Mapping[str, Any], body: str) -> Former:
    """It was titled by its file's name, and the properties that no field took followed its text."""
    rest = {re.sub(r"[ -]", "_", name.strip().lower()): value for name, value in front_matter.items()}

    def take(*names: str) -> str:
        name = next((name for name in names if rest.get(name) and isinstance(rest[name], str)), None)
        return str(rest.pop(name)) if name else ""

    for name, value in fields.part(rest, "metadata").items():
        rest.setdefault(name, value)
    if isinstance(rest.get("metadata"), dict):
        del rest["metadata"]
    heading = re.match(r"\s*# (.+)", body)
    title = take("title", "name") or (file.stem if file.suffix else heading[1] if heading else "")
    for names in _TAKEN:
        take(*names)
    lists = [name for name in ("tags", "tag", "aliases", "alias") if not isinstance(rest.get(name), dict)]
    lines = fields.as_lines({name: value for name, value in rest.items() if name not in (*lists, *_DROPPED)})
    return Former(title, f"{body.strip()}\n\n{lines}".strip())


def row(cells: Mapping[str, Any], columns: Mapping[str, list[str]]) -> Former:
    """Only the likeliest column was read for each field. A row without text became its title."""
    found = [cells.get(columns[field][0]) if columns.get(field) else None for field in ("title", "content")]
    title, content = ("" if cell is None else str(cell).strip() for cell in found)
    title = "" if fields.is_placeholder(title) else title
    return Former(title, content) if content else Former("", title)


def entity(name: str, kind: str, facts: Iterable[object]) -> Former:
    """An observation that is an object was written as Python prints it."""
    return Former(name, "\n".join([f"{name} ({kind})" if kind else name, *(f"- {fact}" for fact in facts)]))


def in_place_of(entries: Iterable[Entry], pieces: Iterable[Entry]) -> Iterator[Entry]:
    """For a file that is now one document, and was read as plain text, a memory for each paragraph."""
    before = [Former(piece.title, piece.content) for piece in islice(pieces, MOST_FORMER) if isinstance(piece, Item)]
    for entry in entries:
        if isinstance(entry, Item):
            entry.former = before
        yield entry
