"""Groups of people and agents, as subjects of grants."""

from typing import Annotated

from pydantic import Field

from memhold.auth.context import Context
from memhold.auth.manage.transaction import AdminTransaction, InTenant, Named, await_replication, changing, viewing
from memhold.auth.principals import Actor
from memhold.errors import Conflict, Invalid, NotFound
from memhold.schemas.base import Result
from memhold.storage.accounts import grants, groups


class Membership(Named):
    member: Annotated[str, Field(max_length=80, description="user:NAME or agent:NAME; a bare name is a user.")]


def id_of(scope: AdminTransaction, name: str) -> str:
    if group_id := groups.id_of(scope.tx, scope.tenant.id, name):
        return group_id
    raise NotFound(f"{scope.tenant.name} has no group {name}. Make it: memhold group create {name}")


def _member_id(scope: AdminTransaction, member: str) -> str:
    kind, _, name = member.rpartition(":")
    if kind not in ("", "user", "agent"):
        raise Invalid("`member` should be user:NAME or agent:NAME.")
    return scope.agent_named(name).id if kind == "agent" else scope.user_named(name).id


def create(context: Context, actor: Actor, request: Named) -> Result:
    with changing(context, actor, request.tenant) as scope:
        scope.require_admin("make groups")
        if groups.id_of(scope.tx, scope.tenant.id, request.name):
            raise Conflict(f"The group {request.name} exists already.")
        groups.insert(scope.tx, scope.tenant.id, request.name)
        scope.record("group.create", request.name)
    return {"name": request.name, "members": []}


def listing(context: Context, actor: Actor, request: InTenant) -> Result:
    with viewing(context, actor, request.tenant) as scope:
        found = groups.of_tenant(scope.tx, scope.tenant.id)
    return {"groups": [{"name": name, "members": members} for name, members in found.items()]}


def delete(context: Context, actor: Actor, request: Named) -> Result:
    with changing(context, actor, request.tenant) as scope:
        scope.require_admin("delete groups")
        groups.delete(scope.tx, id_of(scope, request.name))
        grants.delete_to(scope.tx, scope.tenant.id, f"group:{request.name}")
        scope.record("group.delete", request.name)
    return await_replication(context, {"name": request.name})


def add_member(context: Context, actor: Actor, request: Membership) -> Result:
    with changing(context, actor, request.tenant) as scope:
        scope.require_admin("change groups")
        groups.add(scope.tx, id_of(scope, request.name), _member_id(scope, request.member))
        scope.record("group.add", request.name, member=request.member)
    return await_replication(context, {"name": request.name, "member": request.member})


def remove_member(context: Context, actor: Actor, request: Membership) -> Result:
    with changing(context, actor, request.tenant) as scope:
        scope.require_admin("change groups")
        if not groups.remove(scope.tx, id_of(scope, request.name), _member_id(scope, request.member)):
            raise NotFound(f"{request.member} is not in the group {request.name}. See `memhold group list`.")
        scope.record("group.remove", request.name, member=request.member)
    return await_replication(context, {"name": request.name, "member": request.member})
