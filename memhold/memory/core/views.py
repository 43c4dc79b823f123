"""How a memory appears in results."""

from typing import Any

from memhold.clock import iso, iso_or_none
from memhold.schemas.memories import MemoryHeading, MemorySummary, WholeMemory
from memhold.storage.records import Memory
from memhold.text.quoting import shorten
from memhold.text.titles import shown_title

SNIPPET_LENGTH = 300


def title_of(memory: Memory) -> str:
    return shown_title(memory.title, memory.content)


def state_of(memory: Memory, now: float) -> str:
    if memory.state != "live":
        return memory.state
    if memory.superseded_by is not None:
        return "superseded"
    return "expired" if memory.expired(now) else "live"


def heading_fields(memory: Memory, now: float) -> dict[str, Any]:
    """For any model that extends `MemoryHeading`, so that they are validated once."""
    return {
        "id": memory.id,
        "title": title_of(memory),
        "content_type": memory.content_type,
        "namespace": memory.namespace,
        "author": memory.author.name,
        "occurred_at": iso(memory.occurred_at),
        "tags": list(memory.tags),
        "pinned": memory.pinned,
        "state": state_of(memory, now),
        "metadata": memory.metadata,
        "files": list(memory.files),
        "path": memory.path or None,
        "url": memory.url or None,
        "stale": memory.stale or None,
    }


def heading(memory: Memory, now: float) -> MemoryHeading:
    return MemoryHeading(**heading_fields(memory, now))


def summary(memory: Memory, now: float, snippet: str | None = None) -> MemorySummary:
    """An entry in a list."""
    return MemorySummary(**heading_fields(memory, now), snippet=snippet or shorten(memory.content, SNIPPET_LENGTH))


def whole(memory: Memory, now: float) -> WholeMemory:
    return WholeMemory(
        **heading_fields(memory, now),
        content=memory.content,
        revision=memory.revision,
        session=memory.session,
        key=memory.key,
        source=memory.source,
        created_at=iso(memory.created_at),
        updated_at=iso(memory.updated_at),
        updated_by=memory.editor.name,
        expires_at=iso_or_none(memory.expires_at),
    )
