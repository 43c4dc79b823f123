"""The steps of a sync: manifest, begin, parts, remove, notes, checks, finish; and what the last syncs did."""

from typing import Annotated, Any, Literal

from pydantic import Field

from memhold.schemas.base import LARGEST_ID, Arguments, Id, Label, Number, Omitted, Reply, StoredTextReply
from memhold.schemas.content_types import ContentType
from memhold.schemas.fields import MOST_FILES, Files, Metadata, RepositoryPath, StaleReason, Tags, Title, Url
from memhold.schemas.memories import MemorySummary
from memhold.schemas.names import Namespace, Pattern

MOST_AT_ONCE = 500
MOST_SKIPPED = 2000
MOST_FINGERPRINTS = 16
MOST_QUOTES = 64

Count = Annotated[int, Field(ge=0, le=LARGEST_ID)]
Moment = Annotated[float, Field(gt=-62_100_000_000, lt=253_370_000_000, description="Seconds since 1970")]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{8,64}$")]
Status = Literal["added", "updated", "moved", "unchanged", "failed"]


class Source(Arguments):
    """Where a sync's files came from. A folder outside git has no branch and no commit."""

    name: Label
    fingerprints: Annotated[
        tuple[Digest, ...], Field(max_length=MOST_FINGERPRINTS, description="Of its remotes and first commit")
    ] = ()
    branch: Label | None = None
    side_branch: Annotated[bool, Field(description="The branch is not the repository's main one")] = False
    commit: Digest | None = None
    committed_at: Moment | None = None
    link: Annotated[Url | None, Field(description="A file's address on its host, with {path} for the file")] = None


class Counts(Arguments):
    """Of files."""

    added: Count = 0
    updated: Count = 0
    moved: Count = 0
    removed: Count = 0
    unchanged: Count = 0


class SyncView(Reply):
    """`id` is the batch that undoes it. An unfinished one has no counts."""

    id: str
    namespace: str
    at: str
    author: str
    source: Source
    counts: Counts | None


class MirrorRequest(Arguments):
    namespace: Namespace
    after: Annotated[Count, Field(description="`next` of the page before")] = 0


class HeldPart(Reply):
    """The digest is empty if the memory has changed in another way since, as by an undo."""

    path: str
    parts: int
    digest: str
    standing: Omitted[str] = None


class Manifest(StoredTextReply):
    """A page of what the mirror holds. `syncs` are those that were not undone, newest first."""

    parts: list[HeldPart]
    next: int | None
    lease: str | None = None
    syncs: list[SyncView] = Field(default_factory=list)
    skipped: list[str] = Field(default_factory=list)


class Step(Arguments):
    namespace: Namespace
    lease: Annotated[Digest, Field(description="Random, chosen at `begin`. A later `begin` ends it")]


class BeginSyncRequest(Step):
    source: Source
    follows: Annotated[Digest | None, Field(description="The manifest's `lease`")] = None


class SyncId(Reply):
    batch: str


class Part(Arguments):
    """One memory's worth of a file. A file's parts are sent in order."""

    path: RepositoryPath
    part: Id = 1
    parts: Id = 1
    digest: Annotated[Digest, Field(description="Of the whole file")]
    standing: Annotated[Digest | None, Field(description="Of what decides whether a decision record stands")] = None
    moved_from: RepositoryPath | None = None
    title: Title = ""
    content: str
    content_type: ContentType = "note"
    tags: Tags = ()
    metadata: Metadata = Field(default_factory=dict)
    url: Url | None = None
    occurred_at: Annotated[Moment | None, Field(description="The date that the file states")] = None
    modified_at: Annotated[Moment | None, Field(description="Used if it states none")] = None
    retired: bool = False
    superseded_by: RepositoryPath | None = None


class PartsRequest(Step):
    parts: Annotated[list[Any], Field(max_length=MOST_AT_ONCE, description="Each succeeds or fails alone")]


class PartOutcome(Reply):
    status: Status
    messages: list[str] = Field(default_factory=list)


class PartsReply(Reply):
    outcomes: list[PartOutcome]


class RemoveRequest(Step):
    paths: Annotated[tuple[RepositoryPath, ...], Field(max_length=MOST_AT_ONCE)]


class Changed(Reply):
    changed: int


class Citation(Arguments):
    """What sync knows of a file that a note cites. Quotes are hashes of the note's own words, never the file's."""

    written: Annotated[RepositoryPath, Field(description="As the note has it")]
    path: Annotated[RepositoryPath, Field(description="Where the file was last seen")]
    blob: Annotated[Digest | None, Field(description="Git's id for the file's content then")] = None
    added: Annotated[bool, Field(description="Sync put it in the note's `files`")] = False
    gone: bool = False
    held: Annotated[tuple[Digest, ...], Field(max_length=MOST_QUOTES, description="Quotes that are in the file")] = ()
    lost: Annotated[tuple[Digest, ...], Field(max_length=MOST_QUOTES, description="Quotes that have left it")] = ()


class Findings(Arguments):
    wording: Annotated[Digest, Field(description="Of the note's text")]
    citations: Annotated[tuple[Citation, ...], Field(max_length=MOST_FILES)] = ()


class CitingNote(Reply):
    """`settled` says that someone has confirmed or corrected it since it was marked."""

    id: int
    revision: int
    text: str
    files: list[str]
    written_at: float
    commit: str | None
    in_project: bool
    stale: str | None
    settled: bool
    findings: Findings | None


class CitingNotes(StoredTextReply):
    notes: list[CitingNote]
    next: int | None


class Check(Arguments):
    id: Id
    revision: Annotated[Id, Field(description="The one that was checked. A note that has changed since is left")]
    files: Files = ()
    stale: StaleReason | None = None
    findings: Findings


class ChecksRequest(Step):
    checks: Annotated[tuple[Check, ...], Field(max_length=MOST_AT_ONCE)]


class FinishSyncRequest(Step):
    counts: Counts = Field(default_factory=Counts)
    skipped: Annotated[
        tuple[Digest, ...], Field(max_length=MOST_SKIPPED, description="Files that hold no document, such as templates")
    ] = ()


class MirrorsRequest(Arguments):
    namespace: Pattern | None = None


class Mirror(SyncView):
    """A namespace's last sync, with the numbers of its live files and stale notes now."""

    files: int
    stale: int


class Mirrors(StoredTextReply):
    mirrors: list[Mirror]


class StaleRequest(Arguments):
    namespace: Pattern | None = None
    limit: Annotated[Number, Field(ge=1, le=100)] = 20


class StaleNotes(StoredTextReply):
    notes: list[MemorySummary]
    total: int


class ConfirmRequest(Arguments):
    id: Id
