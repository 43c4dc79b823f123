"""What waits for a person's decision, and settling it."""

from typing import Annotated, Literal

from pydantic import Field

from memhold.schemas.base import Arguments, Id, Ids, Reply
from memhold.schemas.bulk import Total
from memhold.schemas.names import Pattern


class InboxCounts(Reply):
    proposals: int = 0
    conflicts: int = 0
    stale: int = 0


class UncomparedRequest(Arguments):
    namespace: Pattern | None = None
    compare: Annotated[bool, Field(description="Compare for a moment first")] = False


class Uncompared(Reply):
    total: Total


class KeepRequest(Arguments):
    id: Id
    over: Annotated[Ids, Field(min_length=1)]
    revisions: Annotated[
        Ids, Field(description="Of `id` and `over`, as they were seen. Refuse if any has changed")
    ] = ()
    share: Annotated[bool, Field(description="Move it to the namespace of `over`")] = False


class Kept(Reply):
    id: int
    status: Literal["kept", "proposed"]
    namespace: str
    superseded: list[int]
    forgotten: list[int]
    batch: str | None
