"""Text assembled from many memories: the primer, the profile and stories."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from memhold.schemas.base import Arguments, Id, Ids, Number, Omitted, StoredTextReply, lower_case
from memhold.schemas.fields import Title
from memhold.schemas.filters import Filters
from memhold.schemas.memories import MemoryHeading
from memhold.schemas.names import Pattern

Mode = Literal["brief", "resume", "decisions", "failures", "entity"]
StoryKind = Literal["standup", "pr", "decision"]


class ContextRequest(Arguments):
    query: Annotated[str, Field(description="The task at hand; in entity mode, a name")] = ""
    namespace: Annotated[Pattern | None, Field(description="The project, as projects/NAME")] = None
    token_budget: Annotated[Number, Field(ge=1)] = 2000
    mode: Annotated[Mode, BeforeValidator(lower_case)] = "brief"


class ContextReply(StoredTextReply):
    """`ids` are the memories in `text`, and `omitted` counts the entries that did not fit.

    `sharing` is the line of `text` that says where the project's captures go.
    """

    text: str
    ids: list[int]
    omitted: int
    tokens: int
    degraded: Omitted[str] = None
    sharing: Omitted[str] = None


class ProfileRequest(Arguments):
    token_budget: Annotated[Number, Field(ge=1)] = 2000


class ProfileEntry(MemoryHeading):
    content: str


class Profile(StoredTextReply):
    preferences: list[ProfileEntry]
    decisions: list[ProfileEntry]
    omitted: int


class PreferenceRequest(Arguments):
    content: str
    title: Title = ""
    supersedes: Ids = ()


class StoryRequest(Filters):
    kind: StoryKind
    id: Id | None = None
    everyone: bool = False
    limit: Annotated[Number, Field(ge=1, le=200)] = 50


class Story(StoredTextReply):
    """`text` is Markdown, and `ids` are the memories that it cites."""

    kind: StoryKind
    text: str
    ids: list[int]
    warnings: list[str]
