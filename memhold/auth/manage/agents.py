"""Agents: a person's, or the tenant's own (bots)."""

from memhold.auth.context import Context
from memhold.auth.manage.transaction import AdminTransaction, InTenant, Named, await_replication, changing, viewing
from memhold.auth.principals import Actor
from memhold.clock import iso
from memhold.errors import Conflict, QuotaExceeded
from memhold.schemas.base import Result
from memhold.schemas.names import Name
from memhold.storage.accounts import agents, grants, users
from memhold.storage.records import Agent, User, new_id


class NewAgent(Named):
    user: Name | None = None


def holder(scope: AdminTransaction, name: str | None) -> User | None:
    """Whose a new agent is. With no name, an admin makes a bot and a member an agent of their own."""
    if name is None:
        return None if scope.is_admin else scope.user
    user = scope.user_named(name)
    scope.require_self(user, f"make agents or keys for {name}")
    return user


def make(scope: AdminTransaction, name: str, user: User | None) -> Agent:
    existing = agents.of_tenant(scope.tx, scope.tenant.id)
    if any(agent.name == name for agent in existing):
        raise Conflict(f"The agent name {name} is taken in {scope.tenant.name}. Choose another.")
    limit = scope.tenant.quota.agents
    if limit is not None and len(existing) >= limit:
        raise QuotaExceeded(f"{scope.tenant.name} has its quota of {limit} agents. Remove one, or ask the operator.")
    scope.claim(f"agents/{name}")
    agent = Agent(new_id("a"), scope.tenant.id, name, user.id if user else None, scope.now)
    agents.insert(scope.tx, agent)
    scope.record("agent.create", name, user=user.name if user else None)
    return agent


def retire(scope: AdminTransaction, agent: Agent) -> None:
    grants.delete_to(scope.tx, scope.tenant.id, f"agent:{agent.name}")
    grants.delete_on(scope.tx, scope.tenant.id, f"agents/{agent.name}")
    agents.delete(scope.tx, agent)
    scope.record("agent.remove", agent.name)


def _view(agent: Agent, user: User | None) -> Result:
    return {"id": agent.id, "name": agent.name, "user": user and user.name, "created_at": iso(agent.created_at)}


def create(context: Context, actor: Actor, request: NewAgent) -> Result:
    with changing(context, actor, request.tenant) as scope:
        user = holder(scope, request.user)
        return _view(make(scope, request.name, user), user)


def listing(context: Context, actor: Actor, request: InTenant) -> Result:
    with viewing(context, actor, request.tenant) as scope:
        people = {user.id: user for user in users.of_tenant(scope.tx, scope.tenant.id)}
        overseen = filter(scope.oversees, agents.of_tenant(scope.tx, scope.tenant.id))
        return {"agents": [_view(agent, people.get(agent.user_id or "")) for agent in overseen]}


def remove(context: Context, actor: Actor, request: Named) -> Result:
    """Its credentials and grants end. What it wrote stays."""
    with changing(context, actor, request.tenant) as scope:
        retire(scope, scope.agent_named(request.name))
    return await_replication(context, {"name": request.name})
