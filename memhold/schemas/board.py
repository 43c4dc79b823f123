"""The team board: claims on files and tasks, and notices."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from memhold.schemas.base import Arguments, Label, Omitted, Reply, StoredTextReply, as_list, lower_case
from memhold.schemas.names import Pattern
from memhold.text import paths

Path = Annotated[str, Field(max_length=400), AfterValidator(paths.normalise)]
BoardStatus = Literal["listed", "claimed", "posted", "released"]


class BoardRequest(Arguments):
    action: Annotated[Literal["list", "claim", "release", "notice"], BeforeValidator(lower_case)] = "list"
    paths: Annotated[tuple[Path, ...], Field(max_length=50), BeforeValidator(as_list)] = ()
    task: Label = ""
    text: Annotated[str, Field(max_length=1000)] = ""
    namespace: Pattern | None = None
    ttl: Annotated[Label | None, Field(description="Like 30m")] = None
    session: Annotated[Label, Field(description="Tells one agent's runs apart")] = ""
    id: Label | None = None


class BoardEntry(Reply):
    """A claim has a `path` or a `task`. A notice has neither."""

    id: str
    namespace: str
    path: Omitted[str] = None
    task: Omitted[str] = None
    text: str
    author: str
    session: str | None
    created_at: str
    expires_at: str


class Board(StoredTextReply):
    """The entries that the action listed or changed. `omitted` counts those that did not fit."""

    status: BoardStatus
    claims: list[BoardEntry]
    notices: list[BoardEntry]
    omitted: int
    warnings: list[str]
