"""What the hooks capture: where it goes, and sharing what stayed private."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from memhold.schemas.base import Arguments, Id, Number, Reply, StoredTextReply, as_list
from memhold.schemas.memories import MemorySummary
from memhold.schemas.names import Name, Namespace

Kind = Literal["decision", "correction", "fix", "preference", "handoff"]
Kinds = Annotated[tuple[Kind, ...], Field(max_length=20), BeforeValidator(as_list)]


class DestinationRequest(Arguments):
    """`share` and `propose` are those of the checkout's `.memhold.toml`, and overrule the tenant's policy."""

    namespace: Namespace
    share: Kinds | None = None
    propose: bool | None = None


class Destination(Reply):
    """The kinds in `shared` go to `namespace`, as proposals if `propose`. `text` says so to a person or a model."""

    namespace: str
    shared: list[Kind]
    propose: bool
    text: str


class CapturesRequest(Arguments):
    project: Name | None = None
    kinds: Annotated[Kinds, Field(description="Default: decisions, corrections and fixes")] = ()
    limit: Annotated[Number, Field(ge=1, le=100)] = 100
    before_id: Id | None = None


class Capture(MemorySummary):
    """`destination` is where sharing would put it. `shortened` is true if `snippet` is not its whole text."""

    kind: Kind
    destination: str
    shortened: bool


class PrivateCaptures(StoredTextReply):
    captures: list[Capture]
    next_before_id: int | None


class ShareRequest(Arguments):
    ids: Annotated[tuple[Id, ...], Field(min_length=1, max_length=100), BeforeValidator(as_list)]


class Outcome(Reply):
    id: int
    status: Literal["shared", "proposed", "skipped"]
    detail: Annotated[str, Field(description="Where it went, or why it did not")]


class ShareReply(Reply):
    """`batch` undoes the moves. It is null if nothing was moved."""

    outcomes: list[Outcome]
    batch: str | None
