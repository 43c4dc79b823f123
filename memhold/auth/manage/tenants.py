"""Tenants, their suspension and their quotas: the operator's business."""

from dataclasses import asdict, replace

from memhold.auth import principals
from memhold.auth.access import STARTING_GRANTS
from memhold.auth.context import Context
from memhold.auth.manage.transaction import await_replication, changing, require_operator, viewing
from memhold.auth.principals import Actor, Principal
from memhold.clock import iso
from memhold.errors import Conflict
from memhold.schemas.accounts import (
    QuotaUse,
    QuotaView,
    TenantChange,
    TenantChanged,
    TenantDeleted,
    TenantList,
    TenantName,
    TenantUsage,
    TenantView,
)
from memhold.schemas.base import Arguments
from memhold.storage.accounts import agents, grants, tenants
from memhold.storage.records import Tenant, new_id
from memhold.storage.vault import namespaces


def _view(tenant: Tenant) -> TenantView:
    return TenantView(
        id=tenant.id,
        name=tenant.name,
        created_at=iso(tenant.created_at),
        suspended=tenant.suspended,
        quota=QuotaView(**asdict(tenant.quota)),
    )


def create(context: Context, actor: Actor, request: TenantName) -> TenantView:
    require_operator(actor, "create tenants")
    tenant = Tenant(new_id("t"), request.name, context.clock())
    # The vault comes first, so that no tenant is ever without one.
    context.store.create_vault(tenant.id)
    try:
        with context.store.accounts.write() as tx:
            if tenants.named(tx, tenant.name):
                raise Conflict(f"The tenant {tenant.name} exists already. Choose another name.")
            tenants.put(tx, tenant)
            for grant in STARTING_GRANTS:
                grants.put(tx, tenant.id, grant)
            principals.record(tx, actor, tenant.created_at, tenant.id, "tenant.create", tenant.name)
    except Conflict:
        context.store.delete_vault(tenant.id)
        raise
    return _view(tenant)


def listing(context: Context, actor: Actor, request: Arguments) -> TenantList:
    if isinstance(actor, Principal):
        with viewing(context, actor, None) as admin:
            return TenantList(tenants=[_view(admin.tenant)])
    with context.store.accounts.read() as tx:
        return TenantList(tenants=[_view(tenant) for tenant in tenants.every(tx)])


def usage(context: Context, actor: Actor, request: TenantName) -> TenantUsage:
    """For the operator alone: the totals count private memories too."""
    require_operator(actor, "see a tenant's totals")
    with viewing(context, actor, request.name) as admin:
        agent_count = len(agents.of_tenant(admin.tx, admin.tenant.id))
    with context.store.vault(admin.tenant.id).read() as tx:
        stored, size = namespaces.usage(tx)
    return TenantUsage(**dict(_view(admin.tenant)), usage=QuotaUse(memories=stored, bytes=size, agents=agent_count))


def change(context: Context, actor: Actor, request: TenantChange) -> TenantChanged:
    require_operator(actor, "suspend a tenant or set its quota")
    given = request.model_dump(exclude_none=True, exclude={"name"})
    limits = {name.removeprefix("max_"): limit or None for name, limit in given.items() if name != "suspended"}
    with changing(context, actor, request.name) as admin:
        suspended = given.get("suspended", admin.tenant.suspended)
        tenant = replace(admin.tenant, suspended=suspended, quota=replace(admin.tenant.quota, **limits))
        tenants.put(admin.tx, tenant)
        admin.record("tenant.change", tenant.name, **given)
    return TenantChanged(**dict(_view(tenant)), warnings=await_replication(context))


def delete(context: Context, actor: Actor, request: TenantName) -> TenantDeleted:
    require_operator(actor, "delete tenants")
    with changing(context, actor, request.name) as admin:
        tenants.delete(admin.tx, admin.tenant.id)
        admin.record("tenant.delete", admin.tenant.name)
    context.store.delete_vault(admin.tenant.id)
    late = context.store.vault(admin.tenant.id).await_copy()
    warnings = await_replication(context, *filter(None, [late]))
    return TenantDeleted(id=admin.tenant.id, name=admin.tenant.name, warnings=warnings)
