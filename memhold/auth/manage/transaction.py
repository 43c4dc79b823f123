"""Who may manage what: the operator every tenant, an admin their own, a member their own agents."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from memhold.auth import principals
from memhold.auth.callers import as_of_now, require_active
from memhold.auth.context import Context
from memhold.auth.principals import Actor, IdentityProvider, Operator, Principal
from memhold.errors import Conflict, Forbidden, Invalid, NotFound, Unauthenticated
from memhold.storage.accounts import agents, grants, tenants, users
from memhold.storage.interface import Tx
from memhold.storage.records import Agent, Tenant, User
from memhold.storage.vault import namespaces


@dataclass(frozen=True)
class AdminTransaction:
    """A managing actor at work in one tenant, inside one transaction on the accounts."""

    context: Context
    tx: Tx
    actor: Actor
    tenant: Tenant
    now: float

    @property
    def user(self) -> User | None:
        """None for the operator."""
        return self.actor.user if isinstance(self.actor, Principal) else None

    @property
    def is_admin(self) -> bool:
        return self.user is None or self.user.role == "admin"

    @property
    def is_guest(self) -> bool:
        return self.user is not None and self.user.role == "guest"

    def is_self(self, user_id: str | None) -> bool:
        return self.user is not None and self.user.id == user_id

    def require_admin(self, action: str) -> None:
        if not self.is_admin:
            raise Forbidden(f"Only an admin of {self.tenant.name} may {action}. Ask one.")

    def require_self(self, user: User, action: str) -> None:
        """For whatever opens a person's private namespaces, which not even an admin may do."""
        if self.user is not None and not self.is_self(user.id):
            raise Forbidden(f"Only {user.name} or the operator may {action}: it would open their private memories.")

    def oversees(self, agent: Agent) -> bool:
        return self.is_admin or self.is_self(agent.user_id)

    def user_named(self, name: str) -> User:
        """To a guest, nobody else exists."""
        if (user := users.named(self.tx, self.tenant.id, name)) and (self.is_self(user.id) or not self.is_guest):
            return user
        raise NotFound(f"{self.tenant.name} has no user {name}. See `memhold user list`.")

    def user_with_id(self, user_id: str) -> User:
        user = users.get(self.tx, user_id)
        if user and user.tenant_id == self.tenant.id:
            return user
        raise NotFound(f"That person is no longer in {self.tenant.name}.")

    def agent_named(self, name: str) -> Agent:
        agent = agents.named(self.tx, self.tenant.id, name)
        if agent and self.oversees(agent):
            return agent
        raise NotFound(f"No agent {name} is yours to manage in {self.tenant.name}. See `memhold agent list`.")

    def claim(self, root: str) -> None:
        """Readies `users/U` or `agents/A` for a new holder, who must inherit nothing and share with nobody."""
        with self.context.store.vault(self.tenant.id).read() as vault:
            if namespaces.holds_anything(vault, root, self.now):
                raise Conflict(f"{root} still holds an earlier owner's memories. Choose another name, or erase them.")
        grants.delete_on(self.tx, self.tenant.id, root)

    def record(self, action: str, target: str, **detail: object) -> None:
        principals.record(self.tx, self.actor, self.now, self.tenant.id, action, target, None, **detail)


@contextmanager
def viewing(context: Context, actor: Actor, tenant: str | None) -> Iterator[AdminTransaction]:
    with context.store.accounts.read() as tx:
        yield AdminTransaction(context, tx, actor, managed_tenant(tx, actor, tenant), context.clock())


@contextmanager
def changing(
    context: Context, actor: Actor, tenant: str | None, *, narrowed_too: bool = False
) -> Iterator[AdminTransaction]:
    """A narrowed credential could widen itself through most changes, so it makes only those that say so."""
    with context.store.accounts.write() as tx:
        now = context.clock()
        actor = as_of_now(tx, actor, now)
        admin = AdminTransaction(context, tx, actor, managed_tenant(tx, actor, tenant), now)
        credential = actor.credential
        if credential and not narrowed_too and (credential.read_only or credential.namespaces is not None):
            raise Forbidden("This credential is narrowed, so it may not make this change. Use one without limits.")
        yield admin


def as_provider(context: Context, tx: Tx, tenant_id: str) -> AdminTransaction:
    """For what a tenant's identity provider or CI system causes, once its token has been checked."""
    tenant = tenants.get(tx, tenant_id)
    if tenant is None:
        raise Unauthenticated("This team was deleted.")
    require_active(tenant)
    return AdminTransaction(context, tx, IdentityProvider(), tenant, context.clock())


def managed_tenant(tx: Tx, actor: Actor, name: str | None) -> Tenant:
    if isinstance(actor, Operator):
        if tenant := tenants.named(tx, name) if name else tenants.only(tx):
            return tenant
        if name:
            raise NotFound(f"There is no tenant {name}. See `memhold tenant list`.")
        raise Invalid("Say which tenant, with --tenant. See `memhold tenant list`, or `memhold tenant create NAME`.")
    if not actor.access.manages:
        raise Forbidden(
            "This credential may not manage people, keys or grants. Use `memhold login`, the console, "
            "or a key made with --manage."
        )
    if name not in (None, actor.tenant.name):
        raise Forbidden(f"This credential belongs to the tenant {actor.tenant.name}, and manages no other.")
    return tenants.get(tx, actor.tenant.id) or actor.tenant


def require_operator(actor: Actor, action: str) -> None:
    if not isinstance(actor, Operator):
        raise Forbidden(f"Only the operator may {action}. Use the operator key.")


def await_replication(context: Context, *warnings: str) -> list[str]:
    """Waits until the accounts' changes are in the bucket. Returns `warnings`, and one more if they are not.

    Call it after a change that narrows access, which a lost disk would otherwise undo without anyone knowing.
    """
    late = context.store.accounts.await_copy()
    return [*warnings, late] if late else list(warnings)
