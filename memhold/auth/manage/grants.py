"""Grants, and the reason for an agent's level."""

from dataclasses import asdict
from typing import Annotated, Literal

from pydantic import BeforeValidator

from memhold.auth import principals
from memhold.auth.access import Level, private_root
from memhold.auth.context import Context
from memhold.auth.manage import groups
from memhold.auth.manage.transaction import AdminTransaction, InTenant, await_replication, changing, viewing
from memhold.auth.principals import Actor, Principal
from memhold.errors import Forbidden, Invalid, NotFound, QuotaExceeded
from memhold.schemas.base import Result, lower_case
from memhold.schemas.names import Name, Namespace, Pattern, Subject, example_of
from memhold.storage.accounts import agents, grants, passwords
from memhold.storage.records import Grant, User

# Every request weighs all of its tenant's grants.
MOST_GRANTS = 2000
MOST_SHARES = 100


class GrantKey(InTenant):
    subject: Subject
    namespace: Pattern


class NewGrant(GrantKey):
    level: Annotated[Literal["none", "read", "propose", "write", "admin"], BeforeValidator(lower_case)]


class Question(InTenant):
    agent: Name
    namespace: Namespace


def _controls(scope: AdminTransaction, namespace: str) -> bool:
    if not isinstance(scope.actor, Principal):
        return True
    access = scope.actor.access
    return access.owns(namespace) if access.is_private(namespace) else scope.is_admin


def _require_control(scope: AdminTransaction, namespace: str) -> None:
    if _controls(scope, namespace):
        return
    if isinstance(scope.actor, Principal) and scope.actor.access.is_private(namespace):
        raise Forbidden(f"{namespace} is private: only its owner or the operator may change who reaches it.")
    raise Forbidden(f"Only an admin of {scope.tenant.name} may change the grants on {namespace}. Ask one.")


def _require_subject(scope: AdminTransaction, subject: str) -> None:
    """A grant to a name that nobody holds would fall to whoever takes the name next."""
    kind, _, name = subject.partition(":")
    if kind == "user":
        scope.user_named(name)
    elif kind == "group":
        groups.id_of(scope, name)
    elif kind == "agent" and "*" not in name and not agents.named(scope.tx, scope.tenant.id, name):
        raise NotFound(f"{scope.tenant.name} has no agent {name}. Make it first: memhold key create {name}")


def grant(context: Context, actor: Actor, request: NewGrant) -> Result:
    new = Grant(request.subject, request.namespace, request.level)
    with changing(context, actor, request.tenant) as scope:
        _require_control(scope, new.namespace)
        _require_subject(scope, new.subject)
        bots = frozenset(agents.bot_names(scope.tx, scope.tenant.id))
        if "*" in new.namespace and private_root(new.namespace, bots):
            raise Invalid("No wildcard matches a private namespace. Name the namespace exactly.")
        grants.put(scope.tx, scope.tenant.id, new)
        _check_room(scope, new, bots)
        scope.record("acl.grant", new.subject, on=new.namespace, level=new.level)
        warnings = _shortfalls(scope, new) + _exposure(scope, new, bots)
    return await_replication(context, asdict(new), *warnings)


def _check_room(scope: AdminTransaction, new: Grant, bots: frozenset[str]) -> None:
    """Private grants are counted for their owner, since an admin can neither see nor remove them."""
    held = grants.of_tenant(scope.tx, scope.tenant.id)
    if not private_root(new.namespace, bots):
        if sum(not private_root(grant.namespace, bots) for grant in held) > MOST_GRANTS:
            raise QuotaExceeded(f"A tenant holds at most {MOST_GRANTS} grants. Use groups and patterns.")
    elif (
        isinstance(actor := scope.actor, Principal) and sum(actor.access.owns(g.namespace) for g in held) > MOST_SHARES
    ):
        raise QuotaExceeded(f"A person holds at most {MOST_SHARES} grants on their private namespaces. Revoke some.")


def _exposure(scope: AdminTransaction, new: Grant, bots: frozenset[str]) -> list[str]:
    """Says so when a private namespace is shared with a name that admins control."""
    kind, _, name = new.subject.partition(":")
    if new.level == "none" or not private_root(new.namespace, bots):
        return []
    if kind == "group":
        return [f"Any admin can join the group {name}, and so reach {new.namespace}."]
    if kind == "agent" and name in bots:
        return [f"Any admin can make a key for {name}, and so reach {new.namespace}."]
    if kind == "user" and _yet_to_join(scope, scope.user_named(name)):
        return [f"{name} has not joined yet. While this grant stands, only the operator's invitation lets them in."]
    return []


def _yet_to_join(scope: AdminTransaction, user: User) -> bool:
    return passwords.get(scope.tx, user.id) is None and not agents.of_user(scope.tx, user.id)


def _shortfalls(scope: AdminTransaction, new: Grant) -> list[str]:
    """Says so when a grant will not do what it seems to."""
    if new.namespace.startswith("users/") and "*" in new.namespace:
        return ["No wildcard matches a private namespace, so this grant has no effect."]
    agent = agents.named(scope.tx, scope.tenant.id, new.subject.removeprefix("agent:"))
    if agent and new.subject.startswith("agent:") and scope.oversees(agent):
        verdict = principals.for_agent(scope.tx, scope.tenant, agent).access.explain(example_of(new.namespace))
        if verdict.level < Level[new.level.upper()]:
            return [f"{agent.name} still has only `{verdict.level}` there: {verdict.reason}."]
    return []


def revoke(context: Context, actor: Actor, request: GrantKey) -> Result:
    with changing(context, actor, request.tenant) as scope:
        _require_control(scope, request.namespace)
        if not grants.delete(scope.tx, scope.tenant.id, request.subject, request.namespace):
            raise NotFound(f"There is no grant to {request.subject} on {request.namespace}. See `memhold acl list`.")
        scope.record("acl.revoke", request.subject, on=request.namespace)
    return await_replication(context, {"subject": request.subject, "namespace": request.namespace})


def listing(context: Context, actor: Actor, request: InTenant) -> Result:
    """The grants that the caller may change."""
    with viewing(context, actor, request.tenant) as scope:
        found = grants.of_tenant(scope.tx, scope.tenant.id)
        return {"grants": [asdict(grant) for grant in found if _controls(scope, grant.namespace)]}


def explain(context: Context, actor: Actor, request: Question) -> Result:
    """The level of an ordinary key of the agent."""
    with viewing(context, actor, request.tenant) as scope:
        agent = scope.agent_named(request.agent)
        access = principals.for_agent(scope.tx, scope.tenant, agent).access
        a_colleagues = agent.user_id is not None and not scope.is_self(agent.user_id)
        # Whom a person shares with is no admin's business.
        if a_colleagues and access.is_private(request.namespace) and not _controls(scope, request.namespace):
            raise Forbidden(f"{request.namespace} is private. Ask the operator, or the person whose agent this is.")
    verdict = access.explain(request.namespace)
    return {
        "agent": request.agent,
        "namespace": request.namespace,
        "level": str(verdict.level),
        "reason": verdict.reason,
    }
