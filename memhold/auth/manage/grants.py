"""Grants, and the reason for an agent's level."""

from collections.abc import Iterable
from dataclasses import asdict

from memhold.auth import principals
from memhold.auth.access import Level, private_root
from memhold.auth.context import Context
from memhold.auth.manage import groups
from memhold.auth.manage.effective import Roster
from memhold.auth.manage.transaction import AdminTransaction, await_replication, changing, viewing
from memhold.auth.principals import Actor, Principal
from memhold.errors import Forbidden, Invalid, NotFound, QuotaExceeded
from memhold.schemas.accounts import InTenant
from memhold.schemas.grants import (
    AgentLevel,
    GrantKey,
    GrantList,
    GrantRevoked,
    GrantSet,
    GrantView,
    LevelQuestion,
    NewGrant,
)
from memhold.schemas.names import example_of
from memhold.storage.accounts import agents, grants, passwords, sso
from memhold.storage.records import Grant, User
from memhold.storage.vault import namespaces


def _controls(admin: AdminTransaction, namespace: str) -> bool:
    if not isinstance(admin.actor, Principal):
        return True
    access = admin.actor.access
    return access.owns(namespace) if access.is_private(namespace) else admin.is_admin


def _require_control(admin: AdminTransaction, namespace: str) -> None:
    if _controls(admin, namespace):
        return
    if isinstance(admin.actor, Principal) and admin.actor.access.is_private(namespace):
        raise Forbidden(f"{namespace} is private: only its owner or the operator may change who reaches it.")
    raise Forbidden(f"Only an admin of {admin.tenant.name} may change the grants on {namespace}. Ask one.")


def _require_subject(admin: AdminTransaction, subject: str) -> None:
    """A grant to a name that nobody holds would fall to whoever takes the name next."""
    kind, _, name = subject.partition(":")
    if admin.is_guest:
        agent = agents.named(admin.tx, admin.tenant.id, name) if kind == "agent" else None
        itself = admin.user is not None and subject == f"user:{admin.user.name}"
        # A wider share would put a guest's text into the searches of people outside their projects.
        if not itself and not (agent and admin.oversees(agent)):
            raise Forbidden("A guest shares private memories only with their own agents. Save to a project instead.")
    elif kind == "user":
        admin.user_named(name)
    elif kind == "group":
        groups.id_of(admin, name)
    elif kind == "agent" and "*" not in name and not agents.named(admin.tx, admin.tenant.id, name):
        raise NotFound(f"{admin.tenant.name} has no agent {name}. Make it first: memhold key create {name}")


def grant(context: Context, actor: Actor, request: NewGrant) -> GrantSet:
    new = Grant(request.subject, request.namespace, request.level)
    with changing(context, actor, request.tenant) as admin:
        _require_control(admin, new.namespace)
        _require_subject(admin, new.subject)
        bots = frozenset(agents.bot_names(admin.tx, admin.tenant.id))
        if "*" in new.namespace and private_root(new.namespace, bots):
            raise Invalid("No wildcard matches a private namespace. Name the namespace exactly.")
        grants.put(admin.tx, admin.tenant.id, new)
        _check_limits(admin, new, bots)
        admin.record("acl.grant", new.subject, on=new.namespace, level=new.level)
        warnings = _no_effect_warnings(admin, new, bots) + _exposure_warnings(admin, new, bots)
    return GrantSet(**asdict(new), warnings=await_replication(context, *warnings))


def let_into(admin: AdminTransaction, subject: str, places: Iterable[str], level: str) -> None:
    """The first grants of a guest or a narrow bot.

    A place without a `/` is a project's name, unless the team has a namespace of that name and no such project.
    """
    bots = frozenset(agents.bot_names(admin.tx, admin.tenant.id))
    known = {"shared", *(grant.namespace for grant in grants.of_tenant(admin.tx, admin.tenant.id))} - {"*"}
    for place in places:
        with admin.context.store.vault(admin.tenant.id).read() as vault:
            is_project = place != "shared" and namespaces.exists(vault, f"projects/{place}")
            as_typed = "/" in place or (not is_project and (place in known or namespaces.exists(vault, place)))
        wanted = GrantKey.parse({"subject": subject, "namespace": place if as_typed else f"projects/{place}"})
        new = Grant(subject, wanted.namespace, level)
        if private_root(new.namespace, bots):
            raise Forbidden(f"{new.namespace} is private. Its owner can share it, with `memhold acl grant`.")
        grants.put(admin.tx, admin.tenant.id, new)
        _check_limits(admin, new, bots)
        admin.record("acl.grant", subject, on=new.namespace, level=level)


def _check_limits(admin: AdminTransaction, new: Grant, bots: frozenset[str]) -> None:
    """Private grants are counted for their owner, since an admin can neither see nor remove them."""
    held, most, actor = grants.of_tenant(admin.tx, admin.tenant.id), admin.context.account_limits, admin.actor
    if not private_root(new.namespace, bots):
        if sum(not private_root(grant.namespace, bots) for grant in held) > most.grants:
            raise QuotaExceeded(f"A tenant holds at most {most.grants} grants. Use groups and patterns.")
    elif isinstance(actor, Principal) and sum(actor.access.owns(grant.namespace) for grant in held) > most.shares:
        raise QuotaExceeded(f"A person holds at most {most.shares} grants on their private namespaces. Revoke some.")


def _exposure_warnings(admin: AdminTransaction, new: Grant, bots: frozenset[str]) -> list[str]:
    """Says so when a private namespace is shared with a name that admins control."""
    kind, _, name = new.subject.partition(":")
    if new.level == "none" or not private_root(new.namespace, bots):
        return []
    if kind == "group":
        return [f"Any admin can join the group {name}, and so reach {new.namespace}."]
    if kind == "agent" and name in bots:
        return [f"Any admin can make a key for {name}, and so reach {new.namespace}."]
    if kind == "user" and _yet_to_join(admin, admin.user_named(name)):
        return [f"{name} has not joined yet. While this grant stands, only the operator's invitation lets them in."]
    return []


def _yet_to_join(admin: AdminTransaction, user: User) -> bool:
    can_sign_in = passwords.get(admin.tx, user.id) or sso.identity_of(admin.tx, user.id)
    return not can_sign_in and not agents.of_user(admin.tx, user.id)


def _no_effect_warnings(admin: AdminTransaction, new: Grant, bots: frozenset[str]) -> list[str]:
    """Says so when a grant will not do what it seems to."""
    if not private_root(new.namespace, bots):
        return [warning] if (warning := Roster(admin).why_no_effect(new)) else []
    agent = agents.named(admin.tx, admin.tenant.id, new.subject.removeprefix("agent:"))
    if agent and new.subject.startswith("agent:") and admin.oversees(agent):
        verdict = principals.for_agent(admin.tx, admin.tenant, agent).access.explain(example_of(new.namespace))
        if verdict.level < Level[new.level.upper()]:
            return [f"{agent.name} still has only `{verdict.level}` there: {verdict.reason}."]
    return []


def revoke(context: Context, actor: Actor, request: GrantKey) -> GrantRevoked:
    with changing(context, actor, request.tenant) as admin:
        _require_control(admin, request.namespace)
        if not grants.delete(admin.tx, admin.tenant.id, request.subject, request.namespace):
            raise NotFound(f"There is no grant to {request.subject} on {request.namespace}. See `memhold acl list`.")
        admin.record("acl.revoke", request.subject, on=request.namespace)
    return GrantRevoked(subject=request.subject, namespace=request.namespace, warnings=await_replication(context))


def listing(context: Context, actor: Actor, request: InTenant) -> GrantList:
    """The grants that the caller may change."""
    with viewing(context, actor, request.tenant) as admin:
        found = grants.of_tenant(admin.tx, admin.tenant.id)
        return GrantList(grants=[GrantView(**asdict(grant)) for grant in found if _controls(admin, grant.namespace)])


def explain(context: Context, actor: Actor, request: LevelQuestion) -> AgentLevel:
    """The level of an ordinary key of the agent."""
    with viewing(context, actor, request.tenant) as admin:
        agent = admin.agent_named(request.agent)
        access = principals.for_agent(admin.tx, admin.tenant, agent).access
        a_colleagues = agent.user_id is not None and not admin.is_self(agent.user_id)
        # Whom a person shares with is no admin's business.
        if a_colleagues and access.is_private(request.namespace) and not _controls(admin, request.namespace):
            raise Forbidden(f"{request.namespace} is private. Ask the operator, or the person whose agent this is.")
    verdict = access.explain(request.namespace)
    return AgentLevel(agent=request.agent, namespace=request.namespace, level=str(verdict.level), reason=verdict.reason)
