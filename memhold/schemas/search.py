"""Searching memories, and rebuilding their index."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, model_validator

from memhold.schemas.base import Arguments, Label, Number, Omitted, Reply, StoredTextReply, ToolReply, as_list
from memhold.schemas.filters import Filters
from memhold.schemas.memories import MemorySummary
from memhold.schemas.names import Namespace, Pattern

Match = Literal["strong", "weak", "none"]


MOST_QUERIES = 5


def _as_texts(value: object) -> list[object]:
    """As `as_list`, except that a comma belongs to its query."""
    listed = as_list(value) if isinstance(value, str) and value.lstrip().startswith('["') else value
    return list(listed) if isinstance(listed, list | tuple) else [listed]


class SearchRequest(Filters):
    query: Annotated[str, Field(description="A question, keywords, a title or an identifier. Plain text")]
    queries: Annotated[
        tuple[str, ...],
        Field(max_length=MOST_QUERIES - 1, description="More, answered together"),
        BeforeValidator(_as_texts),
    ] = ()
    limit: Annotated[Number, Field(ge=1)] = 10
    token_budget: Annotated[Number | None, Field(ge=1)] = None
    entity: Annotated[Label | None, Field(description="Only memories that name this, or an alias of it")] = None
    favour: Annotated[Namespace | None, Field(description="Namespace that wins close calls")] = None
    explain: bool = False

    @model_validator(mode="before")
    @classmethod
    def _first_of_several(cls, data: object) -> object:
        """Callers also give all of their queries as `query`, or all as `queries`."""
        if isinstance(data, dict) and (isinstance(data.get("query"), list) or data.get("query") is None):
            given = [_as_texts(data.get(name) or []) for name in ("query", "queries")]
            if texts := [text for listed in given for text in listed]:
                return data | {"query": texts[0], "queries": texts[1:]}
        return data

    @property
    def all_queries(self) -> list[str]:
        return list(dict.fromkeys(filter(None, map(str.strip, (self.query, *self.queries)))))


class SearchResult(MemorySummary):
    """`section` is the heading above the snippet's best part. `repeats` were left out for saying the same.

    `match` says whether it probably has the answer, and `on_topic` whether it is at least on the query's subject.
    With `explain` come the figures behind them, `confidence` and `evidence`, and the score's `signals`.
    """

    section: Omitted[str] = None
    score: float
    match: Match
    on_topic: bool
    session: Omitted[str] = None
    repeats: Omitted[list[int]] = None
    signals: Omitted[dict[str, float]] = None
    evidence: Omitted[float] = None
    confidence: Omitted[float] = None
    conflicts: Omitted[list[int]] = None


class TimeRange(Reply):
    after: Omitted[str] = None
    before: Omitted[str] = None
    as_of: Omitted[str] = None
    time_zone: str


class QueryOutcome(Reply):
    """How one of several queries fared. `ids` are its own among the results, best first."""

    query: str
    match: Match
    ids: list[int]
    unknown_words: Omitted[list[str]] = None


class SearchReply(StoredTextReply):
    """`period` is what the query's words named, and `range` what the filters did. `searched` counts memories.

    `unknown_words` are the query's words that no memory holds. Unless `match` is strong, `hint` says what to do.
    """

    results: list[SearchResult]
    match: Match
    unknown_words: Omitted[list[str]] = None
    queries: Omitted[list[QueryOutcome]] = None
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
