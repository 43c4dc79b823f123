"""A tenant's limits, and the part of each that is taken by what the caller may see."""

from memhold.auth.principals import Principal
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.schemas.base import Arguments
from memhold.schemas.status import LimitUse, QuotaUse
from memhold.storage.accounts import agents
from memhold.storage.vault import shares


def visible_use(services: Services, principal: Principal, request: Arguments) -> QuotaUse:
    """Only limits that are set. The true totals count others' private memories, so they are the operator's."""
    quota, limits = principal.tenant.quota, []
    with services.vault(principal).read() as tx:
        readable = reachable(tx, principal)
        if quota.memories is not None:
            limits.append(LimitUse(name="memories", limit=quota.memories, used=shares.stored(tx, readable)))
        if quota.bytes is not None:
            limits.append(LimitUse(name="bytes", limit=quota.bytes, used=shares.size(tx, readable)))
    if quota.agents is not None and principal.access.manages and principal.access.tenant_admin:
        with services.store.accounts.read() as tx:
            limits.append(
                LimitUse(name="agents", limit=quota.agents, used=len(agents.of_tenant(tx, principal.tenant.id)))
            )
    return QuotaUse(limits=limits)
