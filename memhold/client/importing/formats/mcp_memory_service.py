"""mcp-memory-service: its exporter's file and its dashboard's."""

from collections.abc import Iterator
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import DELETED, Entry, Item, Skipped, each
from memhold.client.importing.files import File

NAME = "mcp-memory-service"


def recognises(file: File) -> bool:
    envelope = file.json.envelope
    marked = "memories" in envelope and bool(envelope.keys() & {"export_metadata", "exported_memories"})
    return marked or file.json.has("content", "content_hash", under="memories")


def read(file: File) -> Iterator[Entry]:
    return each(file.json.records("memories"), lambda place, row: _convert(file, place, fields.record(row)))


def _convert(file: File, place: str, row: dict[str, Any]) -> Iterator[Entry]:
    if row.get("deleted_at"):
        yield Skipped(place, DELETED)
        return
    tags = fields.names(row.get("tags"))
    agents = [tag.removeprefix("agent:") for tag in tags if tag.startswith("agent:")]
    yield Item(
        place,
        fields.text(row, "content"),
        content_type=fields.text(row, "memory_type"),
        tags=tags,
        occurred_at=file.time(row.get("created_at"), row.get("created_at_iso")),
        source=fields.origin(NAME, *agents, fields.text(row, "export_source")),
        metadata=fields.rest(row, "content", "memory_type", "tags", "created_at", "created_at_iso", "export_source"),
    )
