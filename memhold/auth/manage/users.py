"""The people in a tenant."""

from dataclasses import replace

from memhold.auth import passwords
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
    UserChanged,
    UserList,
    UserRemoved,
    UserView,
)
from memhold.storage.accounts import agents, grants, groups, users
from memhold.storage.accounts import passwords as password_rows
from memhold.storage.records import Role, User, new_id


def _view(user: User) -> UserView:
    return UserView(id=user.id, name=user.name, role=user.role, created_at=iso(user.created_at))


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
            require_lasting(admin)
            password_rows.put(admin.tx, user.id, password_rows.Password(digest, admin.now))
            admin.record("user.password", user.name, grants_ended=0)
        return _view(user)


def require_lasting(admin: AdminTransaction) -> None:
    if admin.actor.credential and admin.actor.credential.expires_at is not None:
        raise Forbidden("This key expires, and a password would outlive it. Use the console or `memhold login`.")


def listing(context: Context, actor: Actor, request: InTenant) -> UserList:
    """Members see it too: they need the names to share with."""
    with viewing(context, actor, request.tenant) as admin:
        standing = password_rows.standing(admin.tx, admin.tenant.id, admin.now)
        listed = [
            ListedUser(
                **dict(_view(user)),
                groups=sorted(groups.of_member(admin.tx, user.id)),
                sign_in=standing.get(user.id, "none"),
            )
            for user in users.of_tenant(admin.tx, admin.tenant.id)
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


def remove(context: Context, actor: Actor, request: Named) -> UserRemoved:
    """Their agents, credentials and grants end. What they wrote stays."""
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("remove people")
        user = admin.user_named(request.name)
        _step_down(admin, user)
        theirs = agents.of_user(admin.tx, user.id)
        for agent in theirs:
            agent_cases.retire(admin, agent)
        grants.delete_to(admin.tx, admin.tenant.id, f"user:{user.name}")
        grants.delete_on(admin.tx, admin.tenant.id, f"users/{user.name}")
        users.delete(admin.tx, user.id)
        admin.record("user.remove", user.name)
    return UserRemoved(name=user.name, agents=[agent.name for agent in theirs], warnings=await_replication(context))


def _step_down(admin: AdminTransaction, leaving: User) -> None:
    """An admin must remain, unless the operator says otherwise. Invitations would be a way back in, so they end."""
    others = [u for u in users.of_tenant(admin.tx, admin.tenant.id) if u.role == "admin" and u.id != leaving.id]
    if admin.user is not None and not others:
        raise Conflict(f"{leaving.name} is the only admin. First name another: memhold user role NAME admin")
    password_rows.end_invitations_by(admin.tx, leaving.id)
