"""What the operator's page shows: health, backups, and each tenant's use of its quota. It reads no memory."""

import math
from dataclasses import dataclass

from memhold.errors import Unavailable
from memhold.memory.core.services import Services
from memhold.storage import condition
from memhold.storage.accounts import agents, tenants, users
from memhold.storage.interface import CopyState
from memhold.storage.records import Tenant
from memhold.storage.vault import namespaces

# Each tenant on a page has its vault opened.
TENANTS_A_PAGE = 50


@dataclass(frozen=True)
class TenantState:
    """`fault` says why the vault could not be read. Its totals are then None."""

    tenant: Tenant
    people: int
    agents: int
    memories: int | None
    bytes: int | None
    copy: CopyState | None
    fault: str | None


@dataclass(frozen=True)
class Overview:
    fault: str | None
    model_fault: str | None
    tenants_embedding: int
    free_bytes: float | None
    accounts_copy: CopyState | None
    longest_lag: float | None
    tenants: list[TenantState]
    matching: int
    next_after: str | None


def overview(services: Services, containing: str = "", after: str = "", limit: int = TENANTS_A_PAGE) -> Overview:
    """The tenants whose names hold `containing`, in order, from the one that follows the name `after`."""
    store, matching, fault = services.store, [], condition.fault(services.store)
    try:
        with store.accounts.read() as tx:
            matching = [tenant for tenant in tenants.every(tx) if containing in tenant.name]
    except Unavailable as error:
        fault = fault or error.message
    following = [tenant for tenant in matching if tenant.name > after]
    return Overview(
        fault=fault,
        model_fault=services.search.fault,
        tenants_embedding=services.search.embedder.waiting,
        free_bytes=_if_known(condition.free_bytes(store)),
        accounts_copy=store.accounts.copy_state(),
        longest_lag=_if_known(condition.copy_lag(store)),
        tenants=[_state(services, tenant) for tenant in following[:limit]],
        matching=len(matching),
        next_after=following[limit - 1].name if len(following) > limit else None,
    )


def _state(services: Services, tenant: Tenant) -> TenantState:
    vault, stored, size, fault = services.store.vault(tenant.id), None, None, None
    with services.store.accounts.read() as tx:
        people, agent_count = len(users.of_tenant(tx, tenant.id)), len(agents.of_tenant(tx, tenant.id))
    try:
        with vault.read() as tx:
            stored, size = namespaces.usage(tx)
    except Unavailable as error:
        fault = error.message
    return TenantState(tenant, people, agent_count, stored, size, vault.copy_state(), fault)


def _if_known(figure: float) -> float | None:
    return None if math.isnan(figure) else figure
