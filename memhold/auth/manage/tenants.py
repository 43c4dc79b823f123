"""Tenants, their suspension and their quotas: the operator's business."""

from dataclasses import asdict, replace
from typing import Annotated

from pydantic import Field

from memhold.auth import principals
from memhold.auth.access import STARTING_GRANTS
from memhold.auth.context import Context
from memhold.auth.manage.transaction import await_replication, changing, require_operator, viewing
from memhold.auth.principals import Actor, Principal
from memhold.clock import iso
from memhold.errors import Conflict
from memhold.schemas.base import LARGEST_ID, Arguments, Number, Result
from memhold.schemas.names import Name
from memhold.storage.accounts import agents, grants, tenants
from memhold.storage.records import Tenant, new_id
from memhold.storage.vault import namespaces

Limit = Annotated[Number, Field(ge=0, le=LARGEST_ID, description="0 removes the limit.")]


class TenantName(Arguments):
    name: Name


class TenantChange(TenantName):
    suspended: bool | None = None
    max_memories: Limit | None = None
    max_bytes: Limit | None = None
    max_agents: Limit | None = None


def _view(tenant: Tenant) -> Result:
    return {
        "id": tenant.id,
        "name": tenant.name,
        "created_at": iso(tenant.created_at),
        "suspended": tenant.suspended,
        "quota": asdict(tenant.quota),
    }


def create(context: Context, actor: Actor, request: TenantName) -> Result:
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


def listing(context: Context, actor: Actor, request: Arguments) -> Result:
    if isinstance(actor, Principal):
        with viewing(context, actor, None) as scope:
            return {"tenants": [_view(scope.tenant)]}
    with context.store.accounts.read() as tx:
        return {"tenants": [_view(tenant) for tenant in tenants.every(tx)]}


def usage(context: Context, actor: Actor, request: TenantName) -> Result:
    """For the operator alone: the totals count private memories too."""
    require_operator(actor, "see a tenant's totals")
    with viewing(context, actor, request.name) as scope:
        agent_count = len(agents.of_tenant(scope.tx, scope.tenant.id))
    with context.store.vault(scope.tenant.id).read() as tx:
        stored, size = namespaces.usage(tx)
    return _view(scope.tenant) | {"usage": {"memories": stored, "bytes": size, "agents": agent_count}}


def change(context: Context, actor: Actor, request: TenantChange) -> Result:
    require_operator(actor, "suspend a tenant or set its quota")
    given = request.model_dump(exclude_none=True, exclude={"name"})
    limits = {name.removeprefix("max_"): limit or None for name, limit in given.items() if name != "suspended"}
    with changing(context, actor, request.name) as scope:
        suspended = given.get("suspended", scope.tenant.suspended)
        tenant = replace(scope.tenant, suspended=suspended, quota=replace(scope.tenant.quota, **limits))
        tenants.put(scope.tx, tenant)
        scope.record("tenant.change", tenant.name, **given)
    return await_replication(context, _view(tenant))


def delete(context: Context, actor: Actor, request: TenantName) -> Result:
    require_operator(actor, "delete tenants")
    with changing(context, actor, request.name) as scope:
        tenants.delete(scope.tx, scope.tenant.id)
        scope.record("tenant.delete", scope.tenant.name)
    context.store.delete_vault(scope.tenant.id)
    late = context.store.vault(scope.tenant.id).await_copy()
    return await_replication(context, {"id": scope.tenant.id, "name": scope.tenant.name}, *filter(None, [late]))
