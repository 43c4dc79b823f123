"""The people in a tenant."""

from dataclasses import replace
from itertools import count
from typing import Literal

from memhold.auth import passwords, principals
from memhold.auth.context import Context
from memhold.auth.manage import agents as agent_cases
from memhold.auth.manage.transaction import AdminTransaction, await_replication, changing, viewing
from memhold.auth.principals import Actor
from memhold.clock import iso
from memhold.errors import Conflict, Forbidden
from memhold.schemas.accounts import (
    InTenant,
    ListedUser,
    Named,
    NewUser,
    RoleChange,
    SignInMethod,
    UserChanged,
    UserList,
    UserRemoved,
    UserView,
)
from memhold.schemas.names import name_from
from memhold.storage import audit
from memhold.storage.accounts import agents, browsers, former_guests, grants, groups, scim, sso, users
from memhold.storage.accounts import passwords as password_rows
from memhold.storage.records import Role, User, new_id
from memhold.storage.vault import namespaces


def _view(user: User) -> UserView:
    return UserView(
        id=user.id,
        name=user.name,
        role=user.role,
        created_at=iso(user.created_at),
        suspended=user.suspended_by is not None,
    )


def make(admin: AdminTransaction, name: str, role: Role) -> User:
    admin.require_admin("add people")
    if users.named(admin.tx, admin.tenant.id, name):
        raise Conflict(f"{admin.tenant.name} already has a user {name}. Choose another name.")
    admin.claim(f"users/{name}")
    user = User(new_id("u"), admin.tenant.id, name, role, admin.now)
    users.insert(admin.tx, user)
    admin.record("user.add", name, role=role)
    return user


def add(context: Context, actor: Actor, request: NewUser) -> UserView:
    digest = passwords.hashed(request.password) if request.password else None
    with changing(context, actor, request.tenant) as admin:
        user = make(admin, request.name, request.role)
        if digest:
            require_lasting(admin, "a password")
            password_rows.put(admin.tx, user.id, password_rows.Password(digest, admin.now))
            admin.record("user.password", user.name, grants_ended=0)
        return _view(user)


def require_lasting(admin: AdminTransaction, what: str) -> None:
    if admin.actor.credential and admin.actor.credential.expires_at is not None:
        raise Forbidden(f"This key expires, and {what} would outlive it. Use the console or `memhold login`.")


def listing(context: Context, actor: Actor, request: InTenant) -> UserList:
    """Members see it too: they need the names to share with. A guest sees only themself."""
    with viewing(context, actor, request.tenant) as admin:
        standing: dict[str, SignInMethod] = dict.fromkeys(scim.user_ids(admin.tx, admin.tenant.id), "provisioned")
        standing.update(password_rows.standing(admin.tx, admin.tenant.id, admin.now))
        standing.update(dict.fromkeys(sso.linked_users(admin.tx, admin.tenant.id), "company"))
        listed = [
            ListedUser(
                **dict(_view(user)),
                groups=sorted(groups.of_member(admin.tx, user.id)),
                sign_in=standing.get(user.id, "none"),
            )
            for user in users.of_tenant(admin.tx, admin.tenant.id)
            if admin.is_self(user.id) or not admin.is_guest
        ]
    return UserList(users=listed)


def set_role(context: Context, actor: Actor, request: RoleChange) -> UserChanged:
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("change roles")
        user = admin.user_named(request.name)
        if request.role != "admin":
            _step_down(admin, user)
        users.set_role(admin.tx, user.id, request.role)
        admin.record("user.role", user.name, role=request.role)
    return UserChanged(**dict(_view(replace(user, role=request.role))), warnings=await_replication(context))


def suspend(context: Context, actor: Actor, request: Named) -> UserChanged:
    """Their browsers, clients and keys stop working, and nothing of theirs is deleted."""
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("suspend people")
        user = admin.user_named(request.name)
        if admin.is_self(user.id):
            raise Conflict("You could not undo your own suspension. Ask another admin, or the operator.")
        user = set_suspension(admin, user, "admin")
    return UserChanged(**dict(_view(user)), warnings=await_replication(context))


def resume(context: Context, actor: Actor, request: Named) -> UserChanged:
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("end a suspension")
        user = set_suspension(admin, admin.user_named(request.name), None)
        record = scim.record_of(admin.tx, user.id)
    note = f"The provider has deactivated {user.name}, and its next update will suspend them again."
    return UserChanged(
        **dict(_view(user)), warnings=[note] if record and not record.active and not record.deleted else []
    )


def set_suspension(admin: AdminTransaction, user: User, by: Literal["admin", "scim"] | None) -> User:
    if by != user.suspended_by:
        users.set_suspended_by(admin.tx, user.id, by)
        admin.record("user.suspend" if by else "user.resume", user.name)
    if by:
        browsers.end_sessions(admin.tx, user.id)
        password_rows.end_invitations_by(admin.tx, user.id)
    return replace(user, suspended_by=by)


def remove(context: Context, actor: Actor, request: Named) -> UserRemoved:
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("remove people")
        user = admin.user_named(request.name)
        may_return = sso.identity_of(admin.tx, user.id) is not None
        retired = delete(admin, user)
    role = "guest, with no grants" if user.role == "guest" else "member"
    note = f"While the provider lets {user.name} in, they can join again as a new {role}. A suspension prevents that."
    return UserRemoved(name=user.name, agents=retired, warnings=await_replication(context, *[note] * may_return))


def delete(admin: AdminTransaction, user: User) -> list[str]:
    """Their agents, credentials and grants end. What they wrote stays. Returns the agents' names."""
    _step_down(admin, user)
    theirs = agents.of_user(admin.tx, user.id)
    for agent in theirs:
        agent_cases.retire(admin, agent)
    grants.delete_to(admin.tx, admin.tenant.id, f"user:{user.name}")
    grants.delete_on(admin.tx, admin.tenant.id, f"users/{user.name}")
    former_guests.remember(admin.tx, user)
    users.delete(admin.tx, user.id)
    admin.record("user.remove", user.name)
    return [agent.name for agent in theirs]


def free_name(admin: AdminTransaction, address: str) -> str:
    """The part before the `@`, with a number if someone has that name, or has left private memories under it."""
    stem = name_from(address.partition("@")[0]) or "user"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(n for n in names if not users.named(admin.tx, admin.tenant.id, n) and not _holds_memories(admin, n))


def is_unclaimed(admin: AdminTransaction, user: User) -> bool:
    """Whether a newcomer may be given this account on an admin's word, or on that of a provider that an admin chose."""
    return sso.identity_of(admin.tx, user.id) is None and is_empty(admin, user)


def is_empty(admin: AdminTransaction, user: User) -> bool:
    """Whether the account has no password, has never had an agent, and opens nothing private."""
    access = principals.for_person(admin.tx, admin.tenant, user).access
    shares = (grant for grant in access.grants if grant.level != "none" and access.is_private(grant.namespace))
    if password_rows.get(admin.tx, user.id) or access.user_agents:
        return False
    if any(grant.subject == f"user:{user.name}" for grant in shares) or _holds_memories(admin, user.name):
        return False
    # An admin can remove anyone's agents, so only the log can tell that there were some.
    made = audit.newest(admin.tx, user.tenant_id, since=user.created_at, action="agent.create")
    return not any(entry.detail.get("user") == user.name for entry in made)


def _holds_memories(admin: AdminTransaction, name: str) -> bool:
    with admin.context.store.vault(admin.tenant.id).read() as vault:
        return namespaces.holds_anything(vault, f"users/{name}", admin.now)


def _step_down(admin: AdminTransaction, leaving: User) -> None:
    """An admin must remain, unless the operator says otherwise. Invitations would be a way back in, so they end."""
    people = users.of_tenant(admin.tx, admin.tenant.id) if admin.user else []
    if admin.user and not any(u.role == "admin" and not u.suspended_by and u.id != leaving.id for u in people):
        raise Conflict(f"{leaving.name} is the only admin. First name another: memhold user role NAME admin")
    password_rows.end_invitations_by(admin.tx, leaving.id)
