"""The people in a tenant."""

from memhold.auth.context import Context
from memhold.auth.manage import agents as agent_cases
from memhold.auth.manage.transaction import AdminTransaction, InTenant, Named, await_replication, changing, viewing
from memhold.auth.people import account, passwords
from memhold.auth.principals import Actor
from memhold.clock import iso
from memhold.errors import Conflict, Forbidden
from memhold.schemas.base import Result
from memhold.storage.accounts import agents, grants, groups, users
from memhold.storage.accounts import passwords as password_rows
from memhold.storage.records import Role, User, new_id


class NewUser(Named):
    role: Role = "member"
    password: passwords.NewPassword | None = None


class RoleChange(Named):
    role: Role


def _view(user: User) -> Result:
    return {"id": user.id, "name": user.name, "role": user.role, "created_at": iso(user.created_at)}


def make(scope: AdminTransaction, name: str, role: Role) -> User:
    scope.require_admin("add people")
    if users.named(scope.tx, scope.tenant.id, name):
        raise Conflict(f"{scope.tenant.name} already has a user {name}. Choose another name.")
    scope.claim(f"users/{name}")
    user = User(new_id("u"), scope.tenant.id, name, role, scope.now)
    users.insert(scope.tx, user)
    scope.record("user.add", name, role=role)
    return user


def add(context: Context, actor: Actor, request: NewUser) -> Result:
    digest = passwords.hashed(request.password) if request.password else None
    with changing(context, actor, request.tenant) as scope:
        user = make(scope, request.name, request.role)
        if digest:
            require_lasting(scope)
            account.set_password(scope, user, digest)
        return _view(user)


def require_lasting(scope: AdminTransaction) -> None:
    if scope.actor.credential and scope.actor.credential.expires_at is not None:
        raise Forbidden("This key expires, and a password would outlive it. Use the console or `memhold login`.")


def listing(context: Context, actor: Actor, request: InTenant) -> Result:
    """Members see it too: they need the names to share with."""
    with viewing(context, actor, request.tenant) as scope:
        standing = password_rows.standing(scope.tx, scope.tenant.id, scope.now)
        return {
            "users": [
                _view(user)
                | {"groups": sorted(groups.of_member(scope.tx, user.id)), "sign_in": standing.get(user.id, "none")}
                for user in users.of_tenant(scope.tx, scope.tenant.id)
            ]
        }


def set_role(context: Context, actor: Actor, request: RoleChange) -> Result:
    with changing(context, actor, request.tenant) as scope:
        scope.require_admin("change roles")
        user = scope.user_named(request.name)
        if request.role != "admin":
            _step_down(scope, user)
        users.set_role(scope.tx, user.id, request.role)
        scope.record("user.role", user.name, role=request.role)
    return await_replication(context, _view(user) | {"role": request.role})


def remove(context: Context, actor: Actor, request: Named) -> Result:
    """Their agents, credentials and grants end. What they wrote stays."""
    with changing(context, actor, request.tenant) as scope:
        scope.require_admin("remove people")
        user = scope.user_named(request.name)
        _step_down(scope, user)
        theirs = agents.of_user(scope.tx, user.id)
        for agent in theirs:
            agent_cases.retire(scope, agent)
        grants.delete_to(scope.tx, scope.tenant.id, f"user:{user.name}")
        grants.delete_on(scope.tx, scope.tenant.id, f"users/{user.name}")
        users.delete(scope.tx, user.id)
        scope.record("user.remove", user.name)
    return await_replication(context, {"name": user.name, "agents": [agent.name for agent in theirs]})


def _step_down(scope: AdminTransaction, leaving: User) -> None:
    """An admin must remain, unless the operator says otherwise. Invitations would be a way back in, so they end."""
    others = [u for u in users.of_tenant(scope.tx, scope.tenant.id) if u.role == "admin" and u.id != leaving.id]
    if scope.user is not None and not others:
        raise Conflict(f"{leaving.name} is the only admin. First name another: memhold user role NAME admin")
    password_rows.end_invitations_by(scope.tx, leaving.id)
