"""Clusters of memories that say the same thing. They are handed to the caller to merge; nothing is merged here."""

from collections.abc import Iterable, Sequence

from memhold.auth.principals import Principal
from memhold.memory.conflicts.dismiss import MOST_IDS
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.memory.upkeep import scan
from memhold.schemas.upkeep import Cluster, Clusters, ClustersRequest
from memhold.storage.interface import Tx
from memhold.storage.vault import memories, pairs

_PAIRS_READ = 5000
_SCAN_SECONDS = 0.25


def duplicate_clusters(services: Services, principal: Principal, request: ClustersRequest) -> Clusters:
    """It scans the latest changes for a moment first; `unchecked` counts the memories that it did not get to."""
    with services.vault(principal).read() as tx:
        within = reachable(tx, principal, request.namespace)
    unchecked = scan.try_catching_up(services, principal.tenant.id, within, _SCAN_SECONDS)
    with services.vault(principal).read() as tx:
        return recorded(tx, within, services.clock(), request.limit, unchecked, request.offset)


def recorded(tx: Tx, namespaces: Sequence[str], now: float, limit: int, unchecked: int, offset: int = 0) -> Clusters:
    """Largest first."""
    found = pairs.standing(tx, "duplicate", namespaces, namespaces, now, _PAIRS_READ)
    groups = sorted(_connected(found), key=lambda ids: (-len(ids), -ids[-1]))
    clusters = [_cluster(tx, ids, now) for ids in groups[offset : offset + limit]]
    return Clusters(clusters=clusters, total=len(groups), more=len(found) == _PAIRS_READ, unchecked=unchecked)


def _connected(links: Iterable[tuple[int, int]]) -> list[list[int]]:
    groups: dict[int, list[int]] = {}
    for ends in links:
        smaller, larger = sorted((groups.setdefault(end, [end]) for end in ends), key=len)
        if smaller is not larger:
            larger += smaller
            groups.update(dict.fromkeys(smaller, larger))
    return [sorted(group) for member, group in groups.items() if member == group[0]]


def _cluster(tx: Tx, ids: list[int], now: float) -> Cluster:
    """The one to keep comes first: a pinned one, or else the latest."""
    members = list(memories.previews(tx, ids[-MOST_IDS:]).values())
    members.sort(key=lambda memory: (memory.pinned, memory.occurred_at, memory.id), reverse=True)
    kept, *rest = (memory.id for memory in members)
    return Cluster(
        ids=[kept, *rest],
        revisions=[memory.revision for memory in members],
        size=len(ids),
        namespace=members[0].namespace,
        memories=[views.summary(memory, now) for memory in members],
        merge=f"memory_update(id={kept}, supersedes={rest})",
    )
