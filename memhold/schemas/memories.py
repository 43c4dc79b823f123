"""How a memory appears in replies."""

from memhold.schemas.base import Reply


class MemoryHeading(Reply):
    id: int
    title: str
    content_type: str
    namespace: str
    author: str
    occurred_at: str
    tags: list[str]
    pinned: bool
    state: str


class MemorySummary(MemoryHeading):
    """An entry in a list."""

    snippet: str


class WholeMemory(MemoryHeading):
    content: str
    revision: int
    session: str | None
    key: str | None
    source: str | None
    created_at: str
    updated_at: str
    updated_by: str
    expires_at: str | None
