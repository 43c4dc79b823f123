"""Saving, editing, pinning, forgetting and linking memories."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from memhold.schemas.base import Arguments, Id, Ids, Label, Number, Omitted, StoredTextReply, ToolReply, lower_case
from memhold.schemas.conflicts import ConflictHint, StandingMemory
from memhold.schemas.content_types import ContentType
from memhold.schemas.fields import Files, Metadata, Tags, Title
from memhold.schemas.memories import MemorySummary
from memhold.schemas.names import Namespace


class SaveRequest(Arguments):
    content: Annotated[str, Field(description="Up to 256 kB")]
    title: Title = ""
    content_type: ContentType | None = None
    namespace: Annotated[
        Namespace | None, Field(description="Default: your private one. To share: shared or projects/NAME")
    ] = None
    tags: Tags = ()
    occurred_at: Annotated[Label | None, Field(description="ISO 8601. Default: now")] = None
    session: Annotated[Label | None, Field(description="Label of the conversation or task")] = None
    supersedes: Annotated[Ids, Field(description="Ids of memories that this corrects")] = ()
    key: Annotated[Label | None, Field(description="Stable name; replaces the last memory with it")] = None
    expires_at: Annotated[Label | None, Field(description="ISO 8601 or 30d")] = None
    metadata: Annotated[Metadata | None, Field(description="Flat JSON object")] = None
    files: Annotated[Files, Field(description="Repository paths that it is about")] = ()
    propose: Annotated[bool, Field(description="Hold it for a person's review")] = False
    condense: Annotated[bool, Field(description="Cut logs or tool output to what matters")] = False


class SaveReply(StoredTextReply):
    """A proposed memory has revision 0. `superseded` is given when the status is `saved`."""

    id: int
    revision: int
    namespace: str
    status: Literal["saved", "duplicate", "proposed"]
    superseded: Omitted[list[int]] = None
    conflicts: list[ConflictHint] = Field(default_factory=list)
    related: list[StandingMemory] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)


class UpdateRequest(Arguments):
    id: Id
    expected_revision: Annotated[Id | None, Field(description="Refuse if it has changed since")] = None
    content: str | None = None
    title: Title | None = None
    content_type: ContentType | None = None
    namespace: Annotated[Namespace | None, Field(description="Move it there")] = None
    tags: Tags | None = None
    occurred_at: Label | None = None
    session: Label | None = None
    supersedes: Ids = ()
    key: Label | None = None
    expires_at: Annotated[Label | None, Field(description="ISO 8601, 30d or never")] = None
    metadata: Annotated[Metadata | None, Field(description="Replaces all of it")] = None
    files: Files | None = None
    restore: Annotated[bool, Field(description="Bring back a forgotten or retired memory")] = False
    restore_revision: Annotated[Id | None, Field(description="Bring back this revision's text")] = None


class UpdateReply(StoredTextReply):
    """`conflicts` is given when the change could have caused one."""

    id: int
    revision: int
    namespace: str
    status: Literal["updated", "unchanged", "proposed"]
    proposal: Omitted[int] = None
    superseded: Omitted[list[int]] = None
    conflicts: Omitted[list[ConflictHint]] = None
    warnings: list[str] = Field(default_factory=list)


class PinRequest(Arguments):
    id: Id
    pinned: Annotated[bool, Field(description="false unpins")] = True


class PinReply(ToolReply):
    id: int
    revision: int
    pinned: bool


class ForgetRequest(Arguments):
    id: Id
    erase: Annotated[bool, Field(description="Remove it and its history for good")] = False


class ForgetReply(ToolReply):
    id: int
    status: Literal["forgotten", "erased", "proposed"]
    proposal: Omitted[int] = None
    warnings: list[str] = Field(default_factory=list)


def _relation(value: str) -> str:
    if not re.fullmatch("[a-z][a-z0-9_-]{0,31}", value):
        raise ValueError("should be a word of up to 32 letters, digits, '_' and '-', such as related or supports")
    return value


Relation = Annotated[str, BeforeValidator(lower_case), AfterValidator(_relation)]


class LinkRequest(Arguments):
    source_id: Id
    target_id: Id
    relation: Annotated[Relation, Field(description="related, supports, causes, part_of...")] = "related"
    remove: bool = False


class LinkReply(ToolReply):
    source_id: int
    target_id: int
    relation: str
    status: Literal["linked", "unlinked"]


class RelatedRequest(Arguments):
    id: Id
    depth: Annotated[Number, Field(ge=1, le=3)] = 1
    limit: Annotated[Number, Field(ge=1, le=100)] = 20


class RelatedMemory(MemorySummary):
    """`via` is the memory at the link's near end."""

    relation: str
    direction: Literal["in", "out"]
    via: int


class RelatedReply(StoredTextReply):
    id: int
    results: list[RelatedMemory]
    more: bool
