"""The audit log, undo, and erasing in bulk."""

from typing import Annotated, Any

from pydantic import Field

from memhold.schemas.accounts import InTenant
from memhold.schemas.base import Label, Number, Omitted, Reply, StoredTextReply
from memhold.schemas.names import Name, Namespace, Pattern


class AuditRequest(InTenant):
    agent: Label | None = None
    namespace: Pattern | None = None
    action: Annotated[Label | None, Field(description="Such as memory.forget, or key.*")] = None
    target: Label | None = None
    since: Label | None = None
    limit: Annotated[Number, Field(ge=1, le=500)] = 50
    cursor: Label | None = None


class AuditEntryView(Reply):
    at: str
    actor: str
    credential: str | None
    action: str
    target: str
    namespace: str | None
    detail: dict[str, Any]


class AuditPage(Reply):
    entries: list[AuditEntryView]
    next_cursor: str | None


class VerifyRequest(InTenant):
    expect: Annotated[Label | None, Field(description="A head from an earlier check, which must still be there")] = None


class LogCheck(Reply):
    """Only the operator gets `entries` and `head`: they change with every entry, whoever made it."""

    log: str
    problem: str | None
    entries: Omitted[int] = None
    head: Omitted[str] = None


class VerifyReply(Reply):
    ok: bool
    logs: list[LogCheck]


class UndoRequest(InTenant):
    agent: Label | None = None
    since: Label | None = None
    until: Annotated[Label | None, Field(description="Pass a preview's `since` and `until` to apply just that.")] = None
    batch: Annotated[Label | None, Field(description="A bulk change, an import, a sweep or an undo.")] = None
    apply: Annotated[bool, Field(description="Without it, only a preview.")] = False


class UndoEntry(Reply):
    """The operator is shown no title."""

    id: int
    title: str | None
    namespace: str


class UndoChange(UndoEntry):
    effect: str


class UndoException(UndoEntry):
    reason: str


class Withdrawn(Reply):
    """How many of each an undo of an agent takes away. Taking the undo back does not restore them."""

    notices: int = 0
    claims: int = 0
    feedback: int = 0
    proposals: int = 0

    @property
    def summary(self) -> str:
        """Empty if there is nothing."""
        return ", ".join(f"{name}: {count}" for name, count in self if count)


class UndoReply(StoredTextReply):
    """`memories` counts `changes` and `left` counts `kept`. Both lists stop at 100."""

    applied: bool
    batch: str | None
    since: str | None = None
    until: str | None = None
    memories: int
    links: int
    proposals: Annotated[int, Field(description="Rejected ones that go back in the queue")] = 0
    withdrawn: Withdrawn = Field(default_factory=Withdrawn)
    left: int
    changes: list[UndoChange]
    kept: list[UndoException]


class BulkEraseRequest(InTenant):
    namespace: Namespace | None = None
    leaver: Name | None = None
    end_users_of: Name | None = None


class BulkEraseReply(Reply):
    """`returned` counts teammates' memories that a leaver had moved away, and that were put back instead."""

    namespaces: list[str]
    erased: int
    returned: int = 0
    warnings: list[str]
