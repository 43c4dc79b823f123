"""Reading one memory, its revisions, the links between memories, and how many were saved."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from memhold.schemas.base import LARGEST_ID, Arguments, Id, Number, Omitted, Reply, StoredTextReply
from memhold.schemas.editing import RelatedMemory
from memhold.schemas.memories import MemoryHeading, WholeMemory
from memhold.schemas.names import Pattern
from memhold.schemas.upkeep import Fading, Votes


class GetRequest(Arguments):
    id: Id
    history: Annotated[bool, Field(description="List its revisions; also opens a forgotten memory")] = False
    revision: Id | None = None
    offset: Annotated[Number, Field(ge=0, le=LARGEST_ID)] = 0
    max_chars: Annotated[Id | None, Field(description="Read a long one in parts, from offset")] = None


class ChainEntry(MemoryHeading):
    """One of a series of memories that supersede each other."""

    valid_until: str | None


class Revision(Reply):
    revision: int
    action: str
    author: str
    at: str


class HistoryEntry(Revision):
    namespace: str
    title: str


class MemoryReply(StoredTextReply, Fading, WholeMemory):
    """`next_offset` is there when `content` is not the end of the text."""

    current_revision: int
    superseded_by: int | None
    supersedes: list[int]
    chain: list[ChainEntry]
    conflicts: list[int]
    feedback: Votes
    links: list[RelatedMemory]
    history: Omitted[list[HistoryEntry]] = None
    next_offset: Omitted[int] = None


class RevisionsRequest(Arguments):
    id: Id
    below: Id | None = None


class DiffBlock(NamedTuple):
    """Whole lines. Each run is some text, and whether it is a part that changed. `skipped` has no runs."""

    kind: Literal["same", "removed", "added", "skipped"]
    runs: list[tuple[str, bool]]
    lines: int


class RevisionChange(Revision):
    """`fields` holds the old and the new value of each field that changed."""

    fields: dict[str, tuple[str | None, str | None]]
    diff: list[DiffBlock]


class Revisions(Reply):
    revisions: list[RevisionChange]
    next_below: int | None


class GraphRequest(Arguments):
    around: Id | None = None
    namespace: Pattern | None = None


class GraphEdge(Reply):
    source: int
    target: int
    relation: str


class Graph(Reply):
    nodes: list[MemoryHeading]
    edges: list[GraphEdge]
    centre: int | None
    more: bool


class ActivityRequest(Arguments):
    days: Annotated[Number, Field(ge=1, le=366)] = 30
    namespace: Pattern | None = None


class Activity(Reply):
    """Each author and type has one count for each of `periods`, which are their first days."""

    days_per_period: int
    periods: list[str]
    total: int
    by_author: dict[str, list[int]]
    by_type: dict[str, list[int]]
