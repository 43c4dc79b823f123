"""memhold's own JSON Lines: a header, a line for each memory, and an end line that shows the file to be whole."""

from collections.abc import Iterator
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import DELETED, Entry, Failed, Item, Link, Skipped, TenantHeader, Unreadable, each
from memhold.client.importing.files import File
from memhold.text.export_format import JSONL_VERSION, too_new

NAME = "memhold"
# The server checks these, and takes them as they are.
_NATIVE = (
    "id",
    "occurred_at",
    "expires_at",
    "created_at",
    "updated_at",
    "author",
    "editor",
    "action",
    "revisions",
    "valid_until",
    *("metadata", "files", "path", "url", "stale"),
)


def recognises(file: File) -> bool:
    return any(row.get("format") == NAME and "version" in row for row in file.json.sample[:1])


def read(file: File) -> Iterator[Entry]:
    homes: list[str] = []
    whole = False

    def convert(place: str, value: Any) -> Iterator[Entry]:
        nonlocal whole
        row = fields.record(value)
        whole = row.get("kind") == "end"
        if "format" in row:
            homes[:] = fields.names(row.get("home"))
            if "people" in row:
                yield TenantHeader({name: row.get(name) for name in ("last_id", "people")})
        elif not whole:
            yield from _memory(file, place, row, homes)

    for header in (row for row in file.json.sample if "format" in row):
        if header.get("version") not in range(1, JSONL_VERSION + 1):
            raise Unreadable(too_new(header.get("version"), JSONL_VERSION))
    yield from each(file.json.records(), convert)
    if not whole:
        yield Failed(file.name, "the export has no end line, so it was cut short; what it holds was read")


def _memory(file: File, place: str, row: dict[str, Any], homes: list[str]) -> Iterator[Entry]:
    if row.get("state") == "forgotten":
        yield Skipped(place, DELETED)
        return
    name, namespace = f"{file.name}#{row.get('id', place)}", fields.text(row, "namespace")
    yield Item(
        place,
        fields.text(row, "content"),
        title=fields.text(row, "title"),
        content_type=fields.text(row, "content_type"),
        namespace=namespace,
        tags=fields.listed(row, "tags") if "id" in row else fields.names(row.get("tags")),
        session=fields.text(row, "session"),
        key=fields.text(row, "key"),
        pinned=row.get("pinned") is True,
        archived=row.get("state") == "archived",
        source=fields.text(row, "source"),
        identity=fields.text(row, "id"),
        names=(name,),
        native={field: row[field] for field in _NATIVE if field in row}
        | {"home": namespace in homes, "superseded": bool(row.get("superseded") or row.get("superseded_by"))},
    )
    if newer := fields.text(row, "superseded_by"):
        yield Link(place, f"{file.name}#{newer}", name, "supersedes")
    for link in map(fields.record, fields.listed(row, "links")):
        native: dict[str, Any] = {field: link[field] for field in ("author", "created_at") if field in link}
        yield Link(place, name, f"{file.name}#{fields.text(link, 'to')}", fields.text(link, "relation"), native)
