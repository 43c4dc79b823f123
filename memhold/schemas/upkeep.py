"""Feedback, fading, sweeps, near-duplicates and the report."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from memhold.schemas.base import Arguments, Id, Ids, Label, Number, Reply, StoredTextReply, ToolReply, lower_case
from memhold.schemas.conflicts import ConflictPair
from memhold.schemas.memories import MemoryHeading, MemorySummary
from memhold.schemas.names import Pattern

SOON_DAYS = 14

FeedbackVerdict = Literal["helpful", "wrong", "outdated", "withdraw"]
Limit = Annotated[Number, Field(ge=1, le=100)]


class Votes(Reply):
    """How many agents hold each verdict on a memory."""

    helpful: int
    wrong: int
    outdated: int


class Fading(Reply):
    """`strength` is 1 when new and 0.5 at `fades_at`. The other two are null for a memory that never fades."""

    strength: float
    half_life_days: float | None
    fades_at: str | None


class FeedbackRequest(Arguments):
    id: Id
    verdict: Annotated[FeedbackVerdict, BeforeValidator(lower_case)]


class FeedbackReply(ToolReply, Fading, Votes):
    id: int
    verdict: FeedbackVerdict


class FadingRequest(Arguments):
    namespace: Pattern | None = None
    days: Annotated[Number, Field(ge=0, le=3650)] = SOON_DAYS
    limit: Limit = 20


class FadingMemory(MemoryHeading):
    strength: float
    fades_at: str


class ExpiringMemory(MemoryHeading):
    strength: float
    expires_at: str


class Outlook(StoredTextReply):
    """What has faded, and what will fade or expire within `days`."""

    faded: list[FadingMemory]
    faded_total: int
    fading: list[FadingMemory]
    fading_total: int
    expiring: list[ExpiringMemory]
    expiring_total: int
    days: int


class SweepRequest(Arguments):
    dry_run: bool = True
    namespace: Pattern | None = None
    keep: Annotated[Ids, Field(description="Ids to spare")] = ()
    undo: Annotated[Label | None, Field(description="A sweep's batch")] = None
    limit: Limit = 20


class Sweep(Outlook):
    """What was archived, and the outlook afterwards."""

    dry_run: bool
    archived: list[int]
    batch: str | None


class SweepUndone(ToolReply):
    dry_run: bool = False
    batch: str
    restored: list[int]
    warnings: list[str]


class ClustersRequest(Arguments):
    namespace: Pattern | None = None
    offset: Annotated[Number, Field(ge=0, le=10**9)] = 0
    limit: Limit = 20


class Cluster(Reply):
    """Memories that say the same thing. The one to keep comes first, and `merge` is the call that keeps it."""

    ids: list[int]
    revisions: list[int] = Field(default_factory=list)
    size: int
    namespace: str
    memories: list[MemorySummary]
    merge: str


class Clusters(StoredTextReply):
    """With `more`, older clusters are left out of `total`. `unchecked` counts memories not yet compared."""

    clusters: list[Cluster]
    total: int
    more: bool
    unchecked: int


class ReportRequest(Arguments):
    namespace: Pattern | None = None
    limit: Limit = 20


class StaleLink(Reply):
    """A link of which one end, `retired_id`, is no longer live."""

    source_id: int
    target_id: int
    relation: str
    retired_id: int
    state: str
    replaced_by: int | None


class DisputedMemory(Votes, MemoryHeading):
    pass


class PastSweep(Reply):
    batch: str
    at: str
    author: str
    archived: int


class SearchCounts(Reply):
    days: int
    total: int
    empty: int
    weak: int
    empty_share: float | None


class ReportTotals(Reply):
    conflicts: int
    duplicates: int
    unused_decisions: int
    stale_links: int
    stale: int
    disputed: int
    faded: int
    fading: int
    expiring: int


class Report(StoredTextReply):
    """Each list has at most `limit` entries, and `totals` has their full lengths."""

    ok: bool
    findings: int
    unchecked: int
    totals: ReportTotals
    conflicts: list[ConflictPair]
    duplicates: list[Cluster]
    unused_decisions: list[MemoryHeading]
    stale_links: list[StaleLink]
    stale: list[MemoryHeading]
    disputed: list[DisputedMemory]
    faded: list[FadingMemory]
    fading: list[FadingMemory]
    expiring: list[ExpiringMemory]
    sweeps: list[PastSweep]
    searches: SearchCounts
    last_upkeep: str | None
    auto_sweep: bool
    warnings: list[str]
