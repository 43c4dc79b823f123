"""What waits for a person's decision, and settling it."""

from typing import Annotated, Literal

from pydantic import Field

from memhold.schemas.base import Arguments, Id, Ids, Reply


class InboxCounts(Reply):
    proposals: int = 0
    conflicts: int = 0
    stale: int = 0


class KeepRequest(Arguments):
    id: Id
    over: Annotated[Ids, Field(min_length=1)]


class Kept(Reply):
    id: int
    status: Literal["kept", "proposed"]
    superseded: list[int]
    forgotten: list[int]


class ReopenRequest(Arguments):
    ids: Annotated[Ids, Field(min_length=1)]


class Reopened(Reply):
    ids: list[int]
