"""Listing memories: by time for an agent, and by time or by a query for a person."""

from typing import Annotated, Literal

from pydantic import Field

from memhold.schemas.base import Label, Number, StoredTextReply
from memhold.schemas.filters import Filters
from memhold.schemas.memories import MemorySummary
from memhold.schemas.search import SearchReply


class TimelineRequest(Filters):
    limit: Annotated[Number, Field(ge=1)] = 20
    cursor: Label | None = None
    state: Literal["live", "forgotten", "archived"] = "live"


class TimelineReply(StoredTextReply):
    results: list[MemorySummary]
    total: int
    next_cursor: str | None


class BrowseRequest(TimelineRequest):
    """`typing` says that the query's last word may be unfinished."""

    query: str = ""
    typing: bool = False


class ListedMemories(StoredTextReply):
    ranked: Literal[False] = False
    results: list[MemorySummary]
    next_cursor: str | None


class RankedMemories(SearchReply):
    ranked: Literal[True] = True
