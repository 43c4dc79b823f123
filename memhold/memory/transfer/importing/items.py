"""An item as an import sends it, and the memory that it would make."""

from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.engine.index import indexing
from memhold.memory.core.fields import Tags, Title, screen
from memhold.schemas.base import Arguments, Id, Label
from memhold.schemas.content_types import ContentType
from memhold.schemas.names import Namespace
from memhold.storage.records import Author, Memory, State
from memhold.storage.vault import memories
from memhold.storage.vault.search import Passage

# Stands for a successor that has not arrived yet, or that the export did not hold. Like an erased one, it is not found.
UNKNOWN_SUCCESSOR = -1
SOURCE_LENGTH = 400

_LABELS = ("title", "session", "key", "source", "tags")
_NOTE = "memhold, by "


def _seconds(value: object) -> object:
    if not isinstance(value, str):
        return value
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        raise ValueError("should be an ISO 8601 time") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _in_range(seconds: float) -> float:
    if not -62_100_000_000 < seconds < 253_370_000_000:
        raise ValueError("should lie between the years 2 and 9998")
    return round(seconds, 3)


Moment = Annotated[float, BeforeValidator(_seconds), AfterValidator(_in_range)]
AuthorName = Annotated[str, Field(pattern=r"^[a-z0-9._ ()-]{1,100}$")]


class Version(Arguments):
    """One revision. Only the operator's import keeps `editor` and `updated_at`."""

    content: str
    title: Title = ""
    content_type: ContentType = "note"
    namespace: Namespace | None = None
    tags: Tags = ()
    occurred_at: Moment | None = None
    expires_at: Moment | None = None
    session: Label | None = None
    key: Label | None = None
    source: Annotated[str, Field(max_length=SOURCE_LENGTH)] | None = None
    pinned: bool = False
    state: State = "live"
    superseded: bool = False
    valid_until: Moment | None = None
    action: Annotated[str, Field(pattern=r"^[a-z_.-]{1,32}$")] = "import"
    editor: AuthorName | None = None
    updated_at: Moment | None = None


class Item(Version):
    """Only the operator's import keeps `id`, `author` and `created_at`."""

    id: Id | None = None
    author: AuthorName | None = None
    created_at: Moment | None = None
    revisions: tuple[Version, ...] = ()
    revisions_to_come: Annotated[int, Field(ge=0, le=10**7, description="Older ones, sent apart")] = 0
    home: Annotated[bool, Field(description="`namespace` was the exporter's own, so the importer's will do")] = False
    repeat: Annotated[
        Annotated[int, Field(ge=0)] | None,
        Field(description="For a source whose records have ids: how many alike came before this one"),
    ] = None


class Draft(NamedTuple):
    """`fields` and each of `earlier` are screened `Memory` fields. It travels between processes, so it is plain."""

    fields: dict[str, Any]
    earlier: list[dict[str, Any]]
    passages: list[Passage]
    digest: bytes
    size: int
    repeat: int | None
    revisions_to_come: int
    warnings: list[str]

    @property
    def is_current(self) -> bool:
        return self.fields["state"] == "live" and "superseded_by" not in self.fields


class Drafter:
    """Checks items for one caller. `authors` are the tenant's identities by name, and empty except for the operator."""

    def __init__(self, principal: Principal, namespace: str | None, authors: dict[str, Author]) -> None:
        self._principal = principal
        self._namespace = namespace
        self._authors = authors
        self._whole_tenant = principal.access.operator
        self._unstored: dict[str, Any] = dict.fromkeys(("id", "occurred_at", "created_at", "updated_at"), 0)
        self._unstored |= {"author": principal.author, "editor": principal.author}
        self._may_write = cache(lambda name: principal.can(name, Level.WRITE))
        # Most items share their source, tags and session with their neighbours.
        self._screen_label = cache(lambda name, text: screen(principal.tenant.policy, {name: text}))

    def draft(self, sent: object, *, analyse: bool = False) -> Draft:
        item, principal = Item.parse(sent), self._principal
        namespace = self._namespace or item.namespace or principal.home
        if not self._may_write(namespace):
            namespace = principal.home if item.home else namespace
            principal.require(namespace, Level.WRITE, "import")
        fields, warnings = self._fields(item, item, namespace)
        earlier = []
        for revision in item.revisions:
            # One made elsewhere, such as a private draft, must not come to be read with the memory.
            made_in = namespace if revision.namespace in (None, item.namespace) else str(revision.namespace)
            kept_in = made_in if self._may_write(made_in) else principal.home
            if self._may_write(kept_in):
                past, more = self._fields(item, revision, kept_in)
                earlier.append(past)
                warnings += more
            else:
                warnings.append("An earlier revision was left out: it was made where this credential may not write.")
        if self._whole_tenant and item.id and not self._namespace:
            fields["id"] = item.id
        digest = memories.digest_of(namespace, fields["title"], fields["content"])
        size = sum(len(one["title"].encode()) + len(one["content"].encode()) for one in (fields, *earlier))
        passages = indexing.passages_of(Memory(**self._unstored | fields)) if analyse else []
        warnings = list(dict.fromkeys(warnings))
        return Draft(fields, earlier, passages, digest, size, item.repeat, item.revisions_to_come, warnings)

    def _fields(self, item: Item, version: Version, namespace: str) -> tuple[dict[str, Any], list[str]]:
        texts = {name: value for name in _LABELS if (value := getattr(version, name))}
        if item.author and not self._whole_tenant and _NOTE not in (version.source or ""):
            texts["source"] = "; ".join(filter(None, [version.source, _NOTE + item.author]))[-SOURCE_LENGTH:]
        fields, warnings = screen(self._principal.tenant.policy, {"title": "", "content": version.content})
        for name, text in texts.items():
            screened, more = self._screen_label(name, text)
            fields |= screened
            warnings += more
        fields |= {
            "namespace": namespace,
            "content_type": version.content_type,
            "expires_at": version.expires_at,
            "pinned": version.pinned,
            "state": version.state,
            "action": version.action,
        }
        if version.occurred_at is not None:
            fields["occurred_at"] = version.occurred_at
        if version.superseded:
            fields |= {"superseded_by": UNKNOWN_SUCCESSOR, "valid_until": version.valid_until}
        if self._whole_tenant:
            times = {"created_at": item.created_at, "updated_at": version.updated_at}
            names = {"author": item.author, "editor": version.editor}
            fields |= {field: moment for field, moment in times.items() if moment is not None}
            fields |= {field: self._authors.get(name, Author(name)) for field, name in names.items() if name}
        return fields, warnings
