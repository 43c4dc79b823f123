"""Who the caller is, what it can reach, and whether all is well."""

from memhold import __version__
from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.clock import iso_or_none
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.schemas.base import Arguments
from memhold.schemas.status import BackupLag, NamespaceStatus, Status, Verdict
from memhold.storage.interface import CopyState
from memhold.storage.vault import namespaces

NAMESPACES_SHOWN = 100


def status(services: Services, principal: Principal, request: Arguments) -> Status:
    with services.vault(principal).read() as tx:
        readable = reachable(tx, principal)
        counts = namespaces.live_counts(tx, readable, services.clock())
        pending = services.search.pending(tx, principal.tenant.id, readable)
    granted = [grant.namespace for grant in principal.access.grants if "*" not in grant.namespace]
    known = dict.fromkeys([principal.home, *sorted(counts, key=lambda name: -counts[name]), *granted])
    levels = {name: level for name in known if (level := principal.access.level(name))}
    total = sum(counts.values())
    # A minted token is in a stranger's hands, who has no business with the team's people or its backup's faults.
    copy = None if principal.minted else services.vault(principal).copy_state()
    verdict, next_step = _verdict(services, principal, total, pending, copy)
    return Status(
        tenant=principal.tenant.name,
        agent=principal.agent.name if principal.agent else None,
        user=principal.user.name if principal.user and not principal.minted else None,
        default_namespace=principal.home,
        namespaces={
            name: NamespaceStatus(level=str(level), memories=counts.get(name, 0))
            for name, level in list(levels.items())[:NAMESPACES_SHOWN]
        },
        more_namespaces=max(0, len(levels) - NAMESPACES_SHOWN),
        read_only=principal.access.ceiling < Level.PROPOSE,
        manages=principal.access.manages,
        total=total,
        pending_embeddings=pending,
        backup=_backup(copy) if copy else None,
        verdict=verdict,
        next_step=next_step,
        version=__version__,
    )


def _backup(copy: CopyState) -> BackupLag:
    return BackupLag(
        lag_seconds=round(copy.lag_seconds, 1),
        copied_at=iso_or_none(copy.copied_at),
        problem=copy.problem,
    )


def _verdict(
    services: Services, principal: Principal, total: int, pending: int, copy: CopyState | None
) -> tuple[Verdict, str]:
    if fault := services.store.fault():
        return "failing", f"Saves fail: {fault}. Tell the operator."
    if fault := services.search.fault:
        return "degraded", f"Search is by keyword only: {fault.rstrip('.')}. Saves are safe. Tell the operator."
    if copy and copy.behind:
        cause = copy.problem or f"it is {copy.lag_seconds:.0f} seconds behind"
        return "degraded", f"Saves work, but the backup lags: {cause.rstrip('.')}. Tell the operator."
    if pending:
        return "catching_up", f"Nothing to do: {pending} memories are found by keyword now, and by meaning shortly."
    if total:
        return "ok", "Search with memory_search before you start, and save what others should know."
    if principal.access.ceiling < Level.PROPOSE:
        return "empty", "There is nothing that you may read yet. Ask a tenant admin for a grant."
    return "empty", "Save a first memory with memory_save."
