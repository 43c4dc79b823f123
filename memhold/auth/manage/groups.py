"""Groups of people and agents, as subjects of grants."""

from memhold.auth.context import Context
from memhold.auth.manage.transaction import AdminTransaction, await_replication, changing, viewing
from memhold.auth.principals import Actor
from memhold.errors import Conflict, Invalid, NotFound
from memhold.schemas.accounts import GroupList, GroupView, InTenant, Membership, MembershipChanged, Named, Removed
from memhold.storage.accounts import agents, grants, groups, users
from memhold.storage.records import User


def id_of(admin: AdminTransaction, name: str) -> str:
    if group_id := groups.id_of(admin.tx, admin.tenant.id, name):
        return group_id
    raise NotFound(f"{admin.tenant.name} has no group {name}. Make it: memhold group create {name}")


def ensure(admin: AdminTransaction, name: str) -> str:
    """The group's id. Makes the group if it is new."""
    if group_id := groups.id_of(admin.tx, admin.tenant.id, name):
        return group_id
    admin.record("group.create", name)
    return groups.insert(admin.tx, admin.tenant.id, name)


def dissolve(admin: AdminTransaction, name: str) -> None:
    groups.delete(admin.tx, id_of(admin, name))
    grants.delete_to(admin.tx, admin.tenant.id, f"group:{name}")
    admin.record("group.delete", name)


def set_membership(admin: AdminTransaction, name: str, user: User, belongs: bool) -> None:
    """Does nothing, and logs nothing, if it is so already."""
    if belongs != (name in groups.of_member(admin.tx, user.id)):
        (groups.add if belongs else groups.remove)(admin.tx, ensure(admin, name), user.id)
        admin.record("group.add" if belongs else "group.remove", name, member=f"user:{user.name}")


def _member_id(admin: AdminTransaction, member: str) -> str:
    kind, _, name = member.rpartition(":")
    if kind not in ("", "user", "agent"):
        raise Invalid("`member` should be user:NAME or agent:NAME.")
    if not kind and not users.named(admin.tx, admin.tenant.id, name):
        if agent := agents.named(admin.tx, admin.tenant.id, name):
            return agent.id
        raise NotFound(f"{admin.tenant.name} has no user or agent {name}.")
    return admin.agent_named(name).id if kind == "agent" else admin.user_named(name).id


def create(context: Context, actor: Actor, request: Named) -> GroupView:
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("make groups")
        if groups.id_of(admin.tx, admin.tenant.id, request.name):
            raise Conflict(f"The group {request.name} exists already.")
        ensure(admin, request.name)
    return GroupView(name=request.name, members=[])


def listing(context: Context, actor: Actor, request: InTenant) -> GroupList:
    """A guest sees none: they name the team's people."""
    with viewing(context, actor, request.tenant) as admin:
        found = {} if admin.is_guest else groups.of_tenant(admin.tx, admin.tenant.id)
    return GroupList(groups=[GroupView(name=name, members=members) for name, members in found.items()])


def delete(context: Context, actor: Actor, request: Named) -> Removed:
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("delete groups")
        dissolve(admin, request.name)
    return Removed(name=request.name, warnings=await_replication(context))


def add_member(context: Context, actor: Actor, request: Membership) -> MembershipChanged:
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("change groups")
        groups.add(admin.tx, id_of(admin, request.name), _member_id(admin, request.member))
        admin.record("group.add", request.name, member=request.member)
    return MembershipChanged(name=request.name, member=request.member, warnings=await_replication(context))


def remove_member(context: Context, actor: Actor, request: Membership) -> MembershipChanged:
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("change groups")
        if not groups.remove(admin.tx, id_of(admin, request.name), _member_id(admin, request.member)):
            raise NotFound(f"{request.member} is not in the group {request.name}. See `memhold group list`.")
        admin.record("group.remove", request.name, member=request.member)
    return MembershipChanged(name=request.name, member=request.member, warnings=await_replication(context))
