"""The Open Memory Format 1, as memd writes it."""

from collections.abc import Iterator
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import DELETED, Entry, Item, Link, Skipped, Unreadable, each
from memhold.client.importing.files import File

NAME = "omf"


def recognises(file: File) -> bool:
    return "omf" in file.json.envelope


def read(file: File) -> Iterator[Entry]:
    if not recognises(file):
        raise Unreadable("not in the Open Memory Format: it has no `omf` version")
    version = str(file.json.envelope["omf"])
    if version.split(".")[0] != "1":
        raise Unreadable(f"this is OMF {version[:20]}, and only OMF 1 can be read")
    app = fields.text(fields.part(file.json.envelope, "source"), "app") or NAME
    yield from each(file.json.records("memories"), lambda place, row: _convert(file, app, place, fields.record(row)))


def _convert(file: File, app: str, place: str, row: dict[str, Any]) -> Iterator[Entry]:
    memd = fields.part(fields.part(row, "extensions"), "memd")
    lifecycle = fields.part(memd, "lifecycle")
    statuses = {fields.text(row, "status").lower(), fields.text(lifecycle, "status").lower()}
    if "deleted" in statuses:
        yield Skipped(place, DELETED)
        return
    identity = fields.text(memd, "chunk_id") or fields.text(row, "id")
    name = f"omf:{identity or place}"
    yield Item(
        place,
        fields.text(row, "content"),
        content_type=fields.text(memd, "chunk_type"),
        tags=fields.names(row.get("tags")) + fields.names([memd.get("project_id") or row.get("category")]),
        occurred_at=file.time(row.get("created_at"), row.get("updated_at")),
        expires_at=file.time(lifecycle.get("expires_at_ms"), row.get("expires_at")),
        archived=bool(statuses & {"archived", "expired", "superseded"}),
        source=app,
        identity=identity,
        names=(name,),
        metadata=fields.rest(row, "content", "tags", "category", "created_at", "expires_at"),
    )
    yield from (Link(place, name, f"omf:{old}", "supersedes") for old in fields.names(lifecycle.get("supersedes")))
    yield from (Link(place, f"omf:{new}", name, "supersedes") for new in fields.names(lifecycle.get("superseded_by")))
