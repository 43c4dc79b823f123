"""Searching memories, and rebuilding their index."""

from typing import Annotated, Literal

from pydantic import Field

from memhold.schemas.base import Arguments, Label, Number, Omitted, Reply, StoredTextReply, ToolReply
from memhold.schemas.filters import Filters
from memhold.schemas.memories import MemorySummary
from memhold.schemas.names import Namespace, Pattern

Match = Literal["strong", "weak", "none"]


class SearchRequest(Filters):
    query: Annotated[str, Field(description="A question, keywords, a title or an identifier. Plain text")]
    limit: Annotated[Number, Field(ge=1)] = 10
    token_budget: Annotated[Number | None, Field(ge=1)] = None
    entity: Annotated[Label | None, Field(description="Only memories that name this, or an alias of it")] = None
    favour: Annotated[Namespace | None, Field(description="Namespace that wins close calls")] = None
    explain: bool = False


class SearchResult(MemorySummary):
    """`section` is the heading above the snippet's best part. `repeats` were left out for saying the same.

    `signals` and `evidence` come with `explain`.
    """

    section: Omitted[str] = None
    score: float
    match: Match
    session: Omitted[str] = None
    repeats: Omitted[list[int]] = None
    signals: Omitted[dict[str, float]] = None
    evidence: Omitted[float] = None
    conflicts: Omitted[list[int]] = None


class TimeRange(Reply):
    after: Omitted[str] = None
    before: Omitted[str] = None
    as_of: Omitted[str] = None
    time_zone: str


class SearchReply(StoredTextReply):
    """`period` is what the query's words named, and `range` what the filters did. `searched` counts memories."""

    results: list[SearchResult]
    match: Match
    omitted: Omitted[int] = None
    corrected: Omitted[dict[str, str]] = None
    terms: Omitted[list[str]] = None
    searched: int
    period: Omitted[TimeRange] = None
    range: Omitted[TimeRange] = None
    degraded: Omitted[str] = None
    hint: Omitted[str] = None


class RebuildRequest(Arguments):
    namespace: Annotated[Pattern | None, Field(description="Default: all where you have admin")] = None


class RebuildReply(ToolReply):
    rebuilt: int
    namespaces: list[str]
    pending_embeddings: int
