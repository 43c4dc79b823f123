"""What needs attention among the memories that the caller may read."""

from collections.abc import Sequence
from contextlib import suppress

from memhold.auth.principals import Principal
from memhold.clock import DAY, iso, iso_or_none
from memhold.errors import Unavailable
from memhold.memory.conflicts.listing import open_conflicts
from memhold.memory.core import views
from memhold.memory.core.search_tally import KEPT_DAYS
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.memory.editing.supersession import successors
from memhold.memory.upkeep import clusters, scan, sweep
from memhold.memory.upkeep.feedback import verdict_counts
from memhold.schemas.conflicts import ConflictsRequest
from memhold.schemas.memories import MemoryHeading
from memhold.schemas.upkeep import (
    SOON_DAYS,
    DisputedMemory,
    PastSweep,
    Report,
    ReportRequest,
    ReportTotals,
    SearchCounts,
    StaleLink,
)
from memhold.storage.accounts import agents
from memhold.storage.accounts import upkeep as runs
from memhold.storage.interface import Tx
from memhold.storage.vault import ages, feedback, memories, note_checks, upkeep

# A decision that is younger has not had its chance, so it is listed but fails no strict report.
IDLE_DAYS = 30
_SCAN_SECONDS = 3.0
_EMBEDDING_SECONDS = 3.0


def report(services: Services, principal: Principal, request: ReportRequest) -> Report:
    limit, vault = request.limit, services.vault(principal)
    unchecked = _scan(services, principal, request.namespace)
    conflicts = open_conflicts(services, principal, ConflictsRequest(namespace=request.namespace, limit=limit))
    searches, now = _searches(services, principal), services.clock()
    with services.store.accounts.read() as tx:
        last_run = runs.last_run(tx, principal.tenant.id)
    with vault.read() as tx:
        within, readable = reachable(tx, principal, request.namespace), reachable(tx, principal)
        duplicates = clusters.recorded(tx, within, now, limit, unchecked)
        unused = upkeep.unused_decisions(tx, within, now)
        links = upkeep.stale_links(tx, within, readable, now)
        disputed = feedback.disputed(tx, within, now)
        stale = note_checks.stale(tx, within, now)
        outlook = sweep.outlook(tx, within, now, SOON_DAYS, limit)
        idle = sum(occurred_at <= now - IDLE_DAYS * DAY for occurred_at, _ in unused)
        findings = idle + conflicts.total + duplicates.total + len(links) + len(disputed) + len(stale)
        return Report(
            ok=not findings and not unchecked,
            findings=findings,
            unchecked=unchecked,
            totals=ReportTotals(
                conflicts=conflicts.total,
                duplicates=duplicates.total,
                unused_decisions=len(unused),
                stale_links=len(links),
                stale=len(stale),
                disputed=len(disputed),
                faded=outlook.faded_total,
                fading=outlook.fading_total,
                expiring=outlook.expiring_total,
            ),
            conflicts=conflicts.conflicts,
            duplicates=duplicates.clusters,
            unused_decisions=_headings(tx, [memory_id for _, memory_id in unused[:limit]], now),
            stale_links=[_stale_link(tx, principal, link, now) for link in links[:limit]],
            stale=_headings(tx, stale[:limit], now),
            disputed=[
                DisputedMemory(**dict(heading), **dict(verdict_counts(tx, heading.id)))
                for heading in _headings(tx, disputed[:limit], now)
            ],
            faded=outlook.faded,
            fading=outlook.fading,
            expiring=outlook.expiring,
            sweeps=[
                PastSweep(batch=batch, at=iso(at), author=author, archived=count)
                for batch, at, author, count in ages.sweeps(tx, within, 5)
            ],
            searches=searches,
            last_upkeep=iso_or_none(last_run),
            auto_sweep=principal.tenant.policy.auto_sweep,
            warnings=_warnings(services, unchecked, duplicates.more),
        )


def _scan(services: Services, principal: Principal, pattern: str | None) -> int:
    tenant_id = principal.tenant.id
    with services.vault(principal).read() as tx:
        within = reachable(tx, principal, pattern)
        pending = services.search.pending(tx, tenant_id, within)
    if pending:
        services.search.await_idle(_EMBEDDING_SECONDS)
    return scan.try_catching_up(services, tenant_id, within, _SCAN_SECONDS)


def _searches(services: Services, principal: Principal) -> SearchCounts:
    """The caller's own searches; for a managing person, those of all their agents. Never anyone else's."""
    with suppress(Unavailable):
        services.searches.flush(services.store, principal.tenant.id)
    searchers = [principal.agent.id] if principal.agent else []
    if principal.user and principal.access.manages:
        with services.store.accounts.read() as tx:
            searchers += [principal.user.id, *(agent.id for agent in agents.of_user(tx, principal.user.id))]
    with services.vault(principal).read() as tx:
        counts = upkeep.searches(tx, searchers, int(services.clock() // DAY) - KEPT_DAYS + 1)
    share = round(counts.empty / counts.searches, 3) if counts.searches else None
    return SearchCounts(
        days=KEPT_DAYS,
        total=counts.searches,
        empty=counts.empty,
        weak=counts.weak,
        empty_share=share,
    )


def _headings(tx: Tx, ids: Sequence[int], now: float) -> list[MemoryHeading]:
    loaded = memories.previews(tx, ids)
    return [views.heading(loaded[memory_id], now) for memory_id in ids]


def _stale_link(tx: Tx, principal: Principal, link: tuple[int, int, str, int], now: float) -> StaleLink:
    source_id, target_id, relation, retired_id = link
    retired = memories.get_many(tx, [retired_id])[retired_id]
    latest = successors(tx, principal, retired)[-1:]
    return StaleLink(
        source_id=source_id,
        target_id=target_id,
        relation=relation,
        retired_id=retired_id,
        state=views.state_of(retired, now),
        replaced_by=latest[0].id if latest else None,
    )


def _warnings(services: Services, unchecked: int, more_clusters: bool) -> list[str]:
    warnings = []
    if unchecked:
        warnings.append(f"{unchecked:,} memories have not been compared yet. Ask again to go on.")
    if more_clusters:
        warnings.append("Only the newest clusters of near-duplicates are counted. Merge some to see the rest.")
    if services.search.fault:
        warnings.append(f"Near-duplicates were judged by their words alone: {services.search.fault}.")
    return warnings
