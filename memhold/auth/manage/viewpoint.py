"""Looking at the vault as one of one's agents would, without ever seeing more than one may oneself."""

from dataclasses import dataclass, fields, replace

from memhold.auth import principals
from memhold.auth.access import Access, Level, Verdict
from memhold.auth.context import Context
from memhold.auth.manage.transaction import AdminTransaction, viewing
from memhold.auth.principals import Principal
from memhold.errors import NotFound
from memhold.schemas.base import Arguments
from memhold.schemas.grants import Viewpoint, ViewpointChoice, ViewpointChoices
from memhold.storage.accounts import agents
from memhold.storage.records import Agent


@dataclass(frozen=True, kw_only=True)
class _Watched(Access):
    """An agent's rights, cut to those of the person who looks: a bot may be let into a colleague's namespace."""

    watcher: Access

    def explain(self, namespace: str) -> Verdict:
        if self.watcher.level(namespace) < Level.READ:
            return Verdict(Level.NONE, "you may not read it yourself")
        return super().explain(namespace)


def _borrowable(admin: AdminTransaction) -> list[Agent]:
    """One's own agents, then for an admin the bots. Never a colleague's agent."""
    every = agents.of_tenant(admin.tx, admin.tenant.id)
    own = [agent for agent in every if admin.is_self(agent.user_id)]
    return own + [agent for agent in every if agent.user_id is None and admin.is_admin]


def choices(context: Context, person: Principal, request: Arguments) -> ViewpointChoices:
    with viewing(context, person, None) as admin:
        found = _borrowable(admin)
    return ViewpointChoices(agents=[ViewpointChoice(name=agent.name, bot=agent.user_id is None) for agent in found])


def borrow(context: Context, person: Principal, request: Viewpoint) -> Principal:
    """What an ordinary key of the agent may read, and the person too. It can change nothing."""
    with viewing(context, person, None) as admin:
        agent = next((agent for agent in _borrowable(admin) if agent.name == request.agent), None)
        if agent is None:
            raise NotFound(f"None of your agents is called {request.agent}. Choose one from the list.")
        borrowed = principals.for_agent(admin.tx, admin.tenant, agent)
    rights = {field.name: getattr(borrowed.access, field.name) for field in fields(Access)}
    rights["read_only"] = True
    return replace(borrowed, access=_Watched(**rights, watcher=person.access))
