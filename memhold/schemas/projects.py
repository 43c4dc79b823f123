"""How each project stands."""

from typing import Annotated

from pydantic import Field

from memhold.schemas.base import Arguments, Label, Number, Reply, StoredTextReply
from memhold.schemas.bulk import Offset, Total
from memhold.schemas.memories import MemorySummary
from memhold.schemas.names import Namespace


class ProjectsRequest(Arguments):
    name: Annotated[Label, Field(description="Any part of it")] = ""
    offset: Offset = 0
    limit: Annotated[Number, Field(ge=1, le=100)] = 50


class ListedProject(Reply):
    name: str
    memories: int


class Projects(Reply):
    projects: list[ListedProject]
    total: int


class ProjectStateRequest(Arguments):
    namespace: Namespace
    offset: Annotated[Offset, Field(description="Among the week's changes")] = 0
    limit: Annotated[Number, Field(ge=1, le=100)] = 10


class ChangedMemory(MemorySummary):
    """`action` is that of its last revision."""

    action: str
    updated_by: str
    updated_at: str


class ProjectState(StoredTextReply):
    """`parts` are the namespaces below the project's own, with their numbers of memories."""

    memories: int
    parts: dict[str, int]
    decisions: list[MemorySummary]
    decisions_total: Total
    changes: list[ChangedMemory]
    changes_total: Total
