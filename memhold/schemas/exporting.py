"""An export: its pages, and the records that are the lines of its file. docs/import-export.md describes the file."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field, PrivateAttr

from memhold.schemas.accounts import InTenant, Role
from memhold.schemas.base import LARGEST_ID, Arguments, Number, Omitted, Reply
from memhold.schemas.fields import MetadataValues
from memhold.schemas.names import Name, Pattern, Patterns, Subject


class ExportRequest(InTenant):
    namespaces: Patterns | None = None
    include_forgotten: bool = False


class PageRequest(ExportRequest):
    after: Annotated[Number, Field(ge=0, le=LARGEST_ID, description="The `next` of the page before")] = 0


class ExportedGrant(Arguments):
    subject: Subject
    namespace: Pattern
    level: Literal["none", "read", "propose", "write", "admin"]


class People(Arguments):
    """Goes out with the operator's export, and comes back with its import."""

    users: dict[Name, Role]
    agents: Annotated[dict[Name, Name | None], Field(description="Each one's user; null for a bot")]
    groups: dict[Name, tuple[Subject, ...]]
    grants: tuple[ExportedGrant, ...]
    narrow_bots: Omitted[tuple[Name, ...]] = None


class ExportHeader(Reply):
    """The operator's has `tenant`, `last_id` and `people`. Any other has `home`: the exporter's own namespaces."""

    format: Literal["memhold"] = "memhold"
    version: int
    home: Omitted[list[str]] = None
    tenant: Omitted[str] = None
    last_id: Omitted[int] = None
    people: Omitted[People] = None


class ExportedVersion(Reply):
    """One revision. The fields that can be omitted came with format 2."""

    namespace: str
    title: str
    content: str
    content_type: str
    tags: list[str]
    occurred_at: str
    expires_at: str | None
    session: str | None
    key: str | None
    source: str | None
    metadata: Omitted[MetadataValues] = None
    files: Omitted[list[str]] = None
    path: Omitted[str] = None
    url: Omitted[str] = None
    stale: Omitted[str] = None
    pinned: bool
    state: str
    superseded: bool
    valid_until: str | None
    action: str
    editor: str
    updated_at: str


class ExportedLink(Reply):
    relation: str
    to: int
    author: str
    created_at: str


class _MemoryLine(Reply):
    kind: Literal["memory"] = "memory"
    id: int


class ExportedMemory(ExportedVersion, _MemoryLine):
    """`revisions` are the earlier ones, oldest first."""

    author: str
    created_at: str
    superseded_by: int | None
    links: list[ExportedLink]
    revisions: list[ExportedVersion]
    _unread: Iterator[ExportedVersion] | None = PrivateAttr(default=None)

    def stream_revisions(self, revisions: Iterator[ExportedVersion]) -> None:
        """For a history too large to hold in memory. `as_json` then gives an iterator, which `json_lines` writes."""
        self._unread = revisions

    def as_json(self) -> dict[str, Any]:
        unread = {"revisions": map(ExportedVersion.as_json, self._unread)} if self._unread else {}
        return super().as_json() | unread


class ExportEnd(Reply):
    """The last line, which shows that the file is whole."""

    kind: Literal["end"] = "end"
    memories: int


ExportRecord = ExportHeader | ExportedMemory | ExportEnd


class ExportPage(Reply):
    """The first page also has the file's `header`, and the `total` to expect."""

    header: Omitted[ExportHeader] = None
    total: Omitted[int] = None
    next: int | None
    memories: list[ExportedMemory]

    def as_json(self) -> dict[str, Any]:
        rest = self.model_dump(mode="json", exclude={"memories"})
        memories = map(ExportedMemory.as_json, self.memories)
        return rest | {"memories": memories if any(memory._unread for memory in self.memories) else list(memories)}
