"""Changing many memories or proposals at once, and the lists that they are chosen from."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from memhold.schemas.base import Arguments, Id, Label, Number, Reply, StoredTextReply, as_list
from memhold.schemas.content_types import ContentType
from memhold.schemas.entities import EntityName
from memhold.schemas.fields import Tags
from memhold.schemas.filters import Filters
from memhold.schemas.memories import MemorySummary
from memhold.schemas.names import Namespace, Pattern

MOST_IDS = 10_000
REJECTIONS_KEPT_DAYS = 30

Action = Literal["forget", "move", "tag", "untag", "pin", "unpin", "archive", "restore", "confirm", "keep"]
Worklist = Literal["fading", "expiring", "faded", "stale"]
Offset = Annotated[Number, Field(ge=0, le=10**9)]


class Choice(Arguments):
    """Which of the matches to take, and whether to take them now."""

    ids: Annotated[tuple[Id, ...], Field(max_length=MOST_IDS), BeforeValidator(as_list)] = ()
    everything: Annotated[bool, Field(description="Needed if there are neither ids nor filters")] = False
    apply: Annotated[bool, Field(description="Without it, only a preview")] = False
    preview: Annotated[
        Annotated[str, Field(pattern=r"^[0-9]{1,14}-[0-9]{1,16}$")] | None,
        Field(description="From a preview's reply. What was saved or changed since then is left alone"),
    ] = None


class BulkRequest(Choice, Filters):
    """`confirm` takes a stale mark away, and `keep` an expiry."""

    action: Action
    to: Annotated[Namespace | None, Field(description="For move")] = None
    names: Annotated[Tags, Field(description="For tag and untag: the tags to add or remove")] = ()
    state: Literal["live", "forgotten", "archived"] = "live"
    among: Annotated[Worklist | None, Field(description="Only those on this list of the inbox")] = None
    entity: Annotated[EntityName | None, Field(description="Only those that name it")] = None


class ProposalFilters(Arguments):
    namespace: Pattern | None = None
    author: Label | None = None


class BulkReviewRequest(Choice, ProposalFilters):
    action: Literal["approve", "reject"]


class Example(Reply):
    id: int
    title: str
    namespace: str


class Skipped(Reply):
    """`ids` are the first few."""

    reason: str
    count: int
    ids: list[int]


class BulkReply(StoredTextReply):
    """`count` were changed, or would be, and `namespaces` says where they were. `batch` undoes the change.

    `warnings` say what follows for the team.
    """

    action: str
    applied: bool
    batch: str | None
    preview: str
    count: int
    namespaces: dict[str, int]
    examples: list[Example]
    skipped: list[Skipped]
    warnings: list[str]


class BulkChangesRequest(Arguments):
    action: Label | None = None
    batch: Label | None = None
    offset: Offset = 0
    limit: Annotated[Number, Field(ge=1, le=100)] = 20


class BulkChangeView(Reply):
    """`undone_by` is the batch of the undo, if there was one."""

    batch: str
    action: str
    count: int
    author: str
    at: str
    undone_by: str | None


class BulkChanges(Reply):
    changes: list[BulkChangeView]
    total: int


class Total(Reply):
    """Unless it is `exact`, there are more than `count`."""

    count: int
    exact: bool = True


class NamespaceNames(Reply):
    names: list[str]


class CountRequest(Filters):
    state: Literal["live", "forgotten", "archived"] = "live"
    exact: bool = False


class WorklistRequest(Arguments):
    among: Worklist
    namespace: Pattern | None = None
    content_type: ContentType | None = None
    offset: Offset = 0
    limit: Annotated[Number, Field(ge=0, le=100)] = 20
    exact: bool = False


class DueMemory(MemorySummary):
    """`due_at` is when it fades or expires."""

    due_at: str | None


class WorklistPage(StoredTextReply):
    results: list[DueMemory]
    total: Total
