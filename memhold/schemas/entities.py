"""People, services, files and tickets, and the cards that give them aliases."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from memhold.schemas.base import Arguments, Number, Reply, StoredTextReply, as_list, lower_case
from memhold.schemas.content_types import ContentType
from memhold.schemas.memories import MemorySummary
from memhold.schemas.names import Namespace, Pattern

MAX_ALIASES = 20


def _name(text: str) -> str:
    if not any(map(str.isalnum, text)):
        raise ValueError("should hold a letter or a digit")
    return " ".join(text.split())


def _alias(text: str) -> str:
    if "," in text:
        raise ValueError("should hold no comma")
    return _name(text)


EntityName = Annotated[str, Field(max_length=120), AfterValidator(_name)]
Kind = Annotated[str, Field(pattern=r"^[a-z][a-z-]{0,29}$"), BeforeValidator(lower_case)]
Aliases = Annotated[
    tuple[Annotated[str, Field(max_length=120), AfterValidator(_alias)], ...],
    Field(max_length=MAX_ALIASES),
    BeforeValidator(as_list),
]


class EntityCard(Arguments):
    name: EntityName
    kind: Kind | None = None
    aliases: Aliases = ()
    about: Annotated[str, Field(max_length=2000)] = ""
    namespace: Namespace | None = None


class EntityHeading(Reply):
    """`cards` are the ids of the memories that declare it."""

    name: str
    kind: str | None
    aliases: list[str]
    cards: list[int]


class EntityFilter(Arguments):
    namespace: Pattern | None = None
    kind: Kind | None = None
    limit: Annotated[Number, Field(ge=1)] = 50
    offset: Annotated[Number, Field(ge=0, le=10**9)] = 0


class ListedEntity(EntityHeading):
    memories: int


class EntityList(StoredTextReply):
    entities: list[ListedEntity]
    total: int


class EntityRequest(Arguments):
    name: EntityName
    namespace: Pattern | None = None
    content_type: ContentType | None = None
    limit: Annotated[Number, Field(ge=1)] = 20
    offset: Annotated[Number, Field(ge=0, le=10**9)] = 0


class EntityPage(EntityHeading, StoredTextReply):
    """`related` are other entities that these memories name."""

    results: list[MemorySummary]
    total: int
    related: list[str]
