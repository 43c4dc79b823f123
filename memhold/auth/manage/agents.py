"""Agents: a person's, or the tenant's own (bots)."""

from contextlib import suppress
from functools import partial

from memhold.auth.context import Context
from memhold.auth.manage.transaction import AdminTransaction, await_replication, changing, viewing
from memhold.auth.principals import Actor
from memhold.clock import iso
from memhold.errors import Conflict, QuotaExceeded, Unavailable
from memhold.schemas.accounts import AgentList, AgentView, InTenant, Named, NewAgent, Removed
from memhold.storage.accounts import agents, grants, users
from memhold.storage.records import Agent, User, new_id
from memhold.storage.vault import board


def holder(admin: AdminTransaction, name: str | None) -> User | None:
    """Whose a new agent is. With no name, an admin makes a bot and a member an agent of their own."""
    if name is None:
        return None if admin.is_admin else admin.user
    user = admin.user_named(name)
    admin.require_self(user, f"make agents or keys for {name}")
    return user


def make(admin: AdminTransaction, name: str, user: User | None, *, narrow: bool = False) -> Agent:
    existing = agents.of_tenant(admin.tx, admin.tenant.id)
    if any(agent.name == name for agent in existing):
        raise Conflict(f"The agent name {name} is taken in {admin.tenant.name}. Choose another.")
    limit = admin.tenant.quota.agents
    if limit is not None and len(existing) >= limit:
        raise QuotaExceeded(f"{admin.tenant.name} has its quota of {limit} agents. Remove one, or ask the operator.")
    admin.claim(f"agents/{name}")
    agent = Agent(new_id("a"), admin.tenant.id, name, user.id if user else None, admin.now, narrow)
    agents.insert(admin.tx, agent)
    admin.record("agent.create", name, user=user.name if user else None)
    return agent


def retire(admin: AdminTransaction, agent: Agent) -> None:
    grants.delete_to(admin.tx, admin.tenant.id, f"agent:{agent.name}")
    grants.delete_on(admin.tx, admin.tenant.id, f"agents/{agent.name}")
    agents.delete(admin.tx, agent)
    admin.record("agent.remove", agent.name)
    admin.tx.after_commit(partial(_clear_board, admin.context, admin.tenant.id, agent.id))


def _clear_board(context: Context, tenant_id: str, agent_id: str) -> None:
    """Its claims and notices end with it. The removal is committed, so if this fails they are left to expire."""
    with suppress(Unavailable), context.store.vault(tenant_id).write() as tx:
        board.remove_of_agent(tx, agent_id)


def _view(agent: Agent, user: User | None) -> AgentView:
    return AgentView(
        id=agent.id,
        name=agent.name,
        user=user.name if user else None,
        created_at=iso(agent.created_at),
        narrow=agent.narrow,
    )


def create(context: Context, actor: Actor, request: NewAgent) -> AgentView:
    with changing(context, actor, request.tenant) as admin:
        user = holder(admin, request.user)
        return _view(make(admin, request.name, user), user)


def listing(context: Context, actor: Actor, request: InTenant) -> AgentList:
    with viewing(context, actor, request.tenant) as admin:
        people = {user.id: user for user in users.of_tenant(admin.tx, admin.tenant.id)}
        overseen = filter(admin.oversees, agents.of_tenant(admin.tx, admin.tenant.id))
        return AgentList(agents=[_view(agent, people.get(agent.user_id or "")) for agent in overseen])


def remove(context: Context, actor: Actor, request: Named) -> Removed:
    """Its credentials and grants end. What it wrote stays."""
    with changing(context, actor, request.tenant) as admin:
        retire(admin, admin.agent_named(request.name))
    return Removed(name=request.name, warnings=await_replication(context))
