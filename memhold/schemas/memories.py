"""How a memory appears in replies."""

from pydantic import Field

from memhold.schemas.base import Omitted, Reply
from memhold.schemas.fields import MetadataValues


class MemoryHeading(Reply):
    """`path` and `url` name the file that a synced memory mirrors, and `stale` says why one may be out of date."""

    id: int
    title: str
    content_type: str
    namespace: str
    author: str
    occurred_at: str
    tags: list[str]
    pinned: bool
    state: str
    metadata: MetadataValues = Field(default_factory=dict, exclude_if=lambda metadata: not metadata)
    files: list[str] = Field(default_factory=list, exclude_if=lambda files: not files)
    path: Omitted[str] = None
    url: Omitted[str] = None
    stale: Omitted[str] = None


class MemorySummary(MemoryHeading):
    """An entry in a list."""

    snippet: str


class WholeMemory(MemoryHeading):
    content: str
    metadata: MetadataValues = Field(default_factory=dict)
    files: list[str] = Field(default_factory=list)
    revision: int
    session: str | None
    key: str | None
    source: str | None
    created_at: str
    updated_at: str
    updated_by: str
    expires_at: str | None
