"""Proposals, and the decisions on them."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from memhold.schemas.base import (
    Arguments,
    Id,
    Ids,
    Label,
    Number,
    Omitted,
    Reply,
    StoredTextReply,
    ToolReply,
    lower_case,
)
from memhold.schemas.conflicts import ConflictHint
from memhold.schemas.fields import Are, fields_that
from memhold.schemas.memories import MemorySummary
from memhold.schemas.names import Namespace, Pattern


class ReviewRequest(Arguments):
    action: Annotated[
        Literal["list", "approve", "reject", "offer", "dismiss", "report"], BeforeValidator(lower_case)
    ] = "list"
    id: Id | None = None
    namespace: Pattern | None = None
    force: Annotated[bool, Field(description="Approve though its target changed")] = False
    after_id: Id | None = None
    ids: Annotated[Ids, Field(description="To dismiss: all true. To report: two that conflict")] = ()
    undo: Annotated[bool, Field(description="Take a dismissal back")] = False


class WaitingRequest(Arguments):
    namespace: Pattern | None = None
    author: Label | None = None
    limit: Annotated[Number, Field(ge=1, le=100)] = 20
    after_id: Id | None = None


class ProposalId(Arguments):
    id: Id


class ProposalView(Reply):
    """`changes` has the fields that it would set, and `targets` the memories that it would change or retire.

    Of those, `target_id` is the one that it edits, and `retires` are those that it supersedes.
    """

    id: int
    action: str
    namespace: str
    author: str
    created_at: str
    changes: dict[str, Any]
    shortened: bool
    targets: list[MemorySummary]
    target_changed: str | None
    may_approve: bool
    may_reject: bool = True
    target_id: Omitted[int] = None
    retires: list[int] = Field(default_factory=list)
    conflicts: list[ConflictHint] = Field(default_factory=list)

    @property
    def cleared(self) -> list[str]:
        """The fields that an edit would empty. A reviewer would otherwise see nothing of them."""
        changes = self.changes if self.action == "update" else {}
        return [name for name in fields_that(Are.CLEARABLE) if name in changes and not changes[name]]


class ProposalList(StoredTextReply):
    proposals: list[ProposalView]
    next_after_id: int | None
    total: Omitted[int] = None


class Approval(ProposalId):
    force: bool = False


class ApprovalReply(ToolReply):
    id: int
    status: Literal["approved"]
    memory: int
    revision: int


class RejectionReply(ToolReply):
    id: int
    status: Literal["rejected", "withdrawn"]
    warnings: list[str] = Field(default_factory=list)


class Offer(Arguments):
    id: Id
    namespace: Namespace


class OfferReply(ToolReply):
    id: int
    status: Literal["proposed"]
    namespace: str
