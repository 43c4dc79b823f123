"""The steps of an import: begin, items, history, links, finish; and listing and erasing imports."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from memhold.schemas.accounts import InTenant
from memhold.schemas.base import LARGEST_ID, Arguments, Id, Label, Number, Reply
from memhold.schemas.content_types import ContentType
from memhold.schemas.editing import Relation
from memhold.schemas.exporting import People
from memhold.schemas.fields import Files, Metadata, MetadataValues, RepositoryPath, StaleReason, Tags, Title, Url
from memhold.schemas.names import Namespace

MOST_ITEMS = 2000
MOST_FORMER = 50
PREVIEWED = 5
SOURCE_LENGTH = 400

Count = Annotated[Number, Field(ge=0, le=LARGEST_ID)]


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
    metadata: Metadata | None = None
    files: Files = ()
    path: RepositoryPath | None = None
    url: Url | None = None
    stale: StaleReason | None = None
    pinned: bool = False
    state: Literal["live", "forgotten", "archived"] = "live"
    superseded: bool = False
    valid_until: Moment | None = None
    action: Annotated[str, Field(pattern=r"^[a-z_.-]{1,32}$")] = "import"
    editor: AuthorName | None = None
    updated_at: Moment | None = None


class FormerText(Arguments):
    title: Title = ""
    content: str


class Item(Version):
    """Only the operator's import keeps `id`, `author` and `created_at`."""

    id: Id | None = None
    author: AuthorName | None = None
    created_at: Moment | None = None
    revisions: tuple[Version, ...] = ()
    revisions_to_come: Annotated[int, Field(ge=0, le=10**7, description="Older ones, sent apart")] = 0
    former: Annotated[
        tuple[FormerText, ...],
        Field(
            max_length=MOST_FORMER, description="What release 0.1.0 made of it. If all were imported, it is a duplicate"
        ),
    ] = ()
    home: Annotated[bool, Field(description="`namespace` was the exporter's own, so the importer's will do")] = False
    repeat: Annotated[
        Annotated[int, Field(ge=0)] | None,
        Field(description="For a source whose records have ids: how many alike came before this one"),
    ] = None


class Exported(Arguments):
    """From the header of the operator's export."""

    last_id: Annotated[Number, Field(ge=0, le=LARGEST_ID // 2)] = 0
    people: People


class BeginRequest(InTenant):
    source: Annotated[Label, Field(description="A digest of the files and options")]
    label: Label = ""
    namespace: Namespace | None = None
    dry_run: bool = False
    exported: Exported | None = None


class BeginReply(Reply):
    """`position` and `imported` say how far an unfinished import of the same source got. A dry run has no id."""

    import_id: str | None
    position: int = 0
    imported: int = 0
    warnings: list[str] = Field(default_factory=list)


class ImportRequest(InTenant):
    import_id: Label


class FinishReply(Reply):
    """An import that added nothing has no id."""

    import_id: str | None


class BatchRequest(InTenant):
    import_id: Annotated[Label | None, Field(description="Without it, a dry run: nothing is stored")] = None
    items: Annotated[list[Any], Field(max_length=MOST_ITEMS)]
    namespace: Annotated[Namespace | None, Field(description="For all the items, whatever they say")] = None
    position: Annotated[Count, Field(description="Where to resume if all these items are taken")] = 0
    assume: Annotated[tuple[Count, Count], Field(description="Memories and bytes of a dry run so far")] = (0, 0)


class Failure(Reply):
    """Why the item or link at `index` was refused."""

    model_config = ConfigDict(extra="allow")

    index: int
    error: str
    message: str


class Previewed(Reply):
    """The item at `index` as it would be stored, with its secrets redacted. `content` is cut at 2,000 characters."""

    index: int
    namespace: str
    title: str
    snippet: str
    content: str
    content_type: str
    tags: list[str]
    occurred_at: str | None
    session: str | None = None
    key: str | None = None
    source: str | None = None
    metadata: MetadataValues | None = None
    state: str


class BatchReply(Reply):
    """`ids` has, for each item, the new memory's id or that of the one that it repeats. `duplicates` are positions.

    `total` counts the whole import so far. `namespaces` and `warnings` count this batch's new memories.
    """

    ids: list[int | None] = Field(default_factory=list)
    duplicates: list[int] = Field(default_factory=list)
    failures: list[Failure] = Field(default_factory=list)
    imported: int = 0
    total: int = 0
    bytes: int = 0
    namespaces: dict[str, int] = Field(default_factory=dict)
    warnings: dict[str, int] = Field(default_factory=dict)
    preview: list[Previewed] = Field(default_factory=list, description="A dry run's first new memories")


class HistoryRequest(ImportRequest):
    id: Id
    first: Id = Field(description="The number of the first of the item's `revisions`")
    item: dict[str, Any]
    namespace: Namespace | None = None


class HistoryReply(Reply):
    added: int


class NewLink(Arguments):
    """With the relation `supersedes`, the source is the newer. Only the operator's import keeps the last two."""

    source_id: Id
    target_id: Id
    relation: Relation = "related"
    author: AuthorName | None = None
    created_at: Moment | None = None


class LinksRequest(ImportRequest):
    links: Annotated[list[Any], Field(max_length=MOST_ITEMS)]


class LinksReply(Reply):
    linked: int
    failures: list[Failure]


class ImportEraseRequest(ImportRequest):
    after: Annotated[Count, Field(description="The `next` of the step before")] = 0


class ImportEraseReply(Reply):
    erased: int
    next: int | None
    warnings: list[str]


class ImportListRequest(InTenant):
    limit: Annotated[Number, Field(ge=1, le=100)] = 100
    cursor: Annotated[Label | None, Field(description="The `next_cursor` of the page before")] = None


class ImportView(Reply):
    id: str
    label: str
    state: Literal["unfinished", "finished", "undone"]
    imported: int
    author: str
    created_at: str


class ImportList(Reply):
    imports: list[ImportView]
    more: bool
    next_cursor: str | None = None
