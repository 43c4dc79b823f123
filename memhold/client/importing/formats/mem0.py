"""mem0: a saved `get_all` reply, the migration script's file, and OpenMemory's export."""

from collections.abc import Iterator
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import DELETED, Entry, Item, Notice, Skipped, each
from memhold.client.importing.files import File

NAME = "mem0"
_TAKEN = ("memory", "content", "data", "categories", "created_at", "expiration_date", "run_id", "state")


def recognises(file: File) -> bool:
    json = file.json
    listed = json.has("id", "memory", under="results") or json.envelope.get("kind") == "mem0_oss_qdrant_export"
    bare = json.has("id", "memory", "hash") or json.has("id", "memory", "user_id")
    return listed or bare or _is_summary(file) or json.has("id", "content", "state", "app")


def _is_summary(file: File) -> bool:
    return file.json.envelope.keys() >= {"user", "apps", "memories"}


def read(file: File) -> Iterator[Entry]:
    envelope = file.json.envelope
    if _is_summary(file) and file.neighbour("memories.jsonl"):
        return  # The same memories, without their categories.
    if envelope.get("next"):
        yield Notice(file.name, "this is one page of a longer list; save and import the other pages too")
    under = next((name for name in ("results", "records", "memories") if isinstance(envelope.get(name), list)), None)
    yield from each(file.json.records(under), lambda place, row: _convert(file, place, fields.record(row)))


def _convert(file: File, place: str, row: dict[str, Any]) -> Iterator[Entry]:
    state = fields.text(row, "state").lower()
    if state == "deleted" or row.get("deleted_at"):
        yield Skipped(place, DELETED)
        return
    metadata = fields.part(row, "metadata")
    labels = (row.get("categories"), metadata.get("tags"), metadata.get("category"))
    app = fields.text(fields.part(row, "app"), "name") if isinstance(row.get("app"), dict) else fields.text(row, "app")
    user = fields.text(row, "user_id")
    yield Item(
        place,
        fields.text(row, "memory", "content", "data"),
        # "Drinks tea" says nothing without whom it is about.
        tags=[tag for label in labels for tag in fields.names(label)] + ([f"user:{user}"] if user else []),
        occurred_at=file.time(row.get("created_at"), row.get("updated_at")),
        expires_at=file.time(row.get("expiration_date")),
        session=fields.text(row, "run_id"),
        archived=state in ("archived", "paused"),
        source=fields.origin(NAME, user, fields.text(row, "agent_id"), fields.text(row, "actor_id"), app),
        identity=fields.text(row, "id"),
        metadata=fields.rest(row, *_TAKEN),
    )
