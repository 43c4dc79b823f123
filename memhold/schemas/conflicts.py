"""Memories that probably contradict each other."""

from typing import Annotated, Literal

from pydantic import Field

from memhold.schemas.base import Arguments, Id, Ids, Number, Reply, StoredTextReply, ToolReply
from memhold.schemas.memories import MemorySummary
from memhold.schemas.names import Pattern


class Disagreement(Reply):
    """What differs, and the calls that settle it. A call is null if this caller may not make it."""

    reason: str
    was: str | None
    now: str | None
    settle: str | None
    settle_command: str | None
    dismiss: str | None


class ConflictHint(Disagreement, MemorySummary):
    """A memory that another one contradicts. Its snippet is the sentence in question."""


class StandingMemory(MemorySummary):
    """A decision, preference or synced document on the subject of a save. Its snippet is the deciding passage.

    `settle` is the call that supersedes it, and `report` the one that leaves the conflict to a person. A call is null
    if this caller may not make it. A synced document has no `settle`: its file at `path` has to change.
    """

    settle: str | None
    settle_command: str | None
    report: str | None


class ConflictPair(Disagreement):
    id: int
    ids: list[int]
    earlier: MemorySummary
    later: MemorySummary


class CheckRequest(Arguments):
    id: Id | None = None
    namespace: Annotated[Pattern | None, Field(description="May hold *")] = None
    limit: Annotated[Number, Field(ge=1, le=100)] = 20
    cursor: Id | None = None


class MemoryChecked(StoredTextReply):
    id: int
    conflicts: list[ConflictHint]
    checked: int = 1
    next_cursor: None = None
    warnings: list[str]


class NamespacesChecked(StoredTextReply):
    conflicts: list[ConflictPair]
    checked: int
    next_cursor: int | None


class ConflictsRequest(Arguments):
    namespace: Pattern | None = None
    limit: Annotated[Number, Field(ge=1, le=100)] = 20
    cursor: Annotated[str, Field(pattern=r"^[0-9]{1,16}-[0-9]{1,16}$")] | None = None


class OpenConflicts(StoredTextReply):
    conflicts: list[ConflictPair]
    total: int
    next_cursor: str | None
    revisions: dict[int, int] = Field(default_factory=dict, description="Of each memory shown, by id")


class DismissRequest(Arguments):
    ids: Annotated[Ids, Field(description="The two memories of a conflict, or those of a cluster")]
    undo: bool = False


class Dismissal(ToolReply):
    ids: list[int]
    status: Literal["dismissed", "reopened"]


class ReportRequest(Arguments):
    ids: Ids


class ConflictReport(ToolReply):
    ids: list[int]
    status: Literal["reported"]
