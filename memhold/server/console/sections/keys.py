"""Agents with their keys and connected clients: a person's own, and for an admin the team's."""

from starlette.responses import Response

from memhold.auth.manage import agents, grants, keys
from memhold.auth.people.sessions import user_of
from memhold.errors import Invalid, NotFound
from memhold.schemas.accounts import AgentView
from memhold.schemas.keys import KeyView
from memhold.server.console.display.wording import counted
from memhold.server.console.page_context import Page, PageContext, admins_only


class _AgentWithKeys(AgentView):
    credentials: list[KeyView]


def _with_credentials(context: PageContext) -> list[_AgentWithKeys]:
    held = context.call(keys.listing).keys
    return [
        _AgentWithKeys(**dict(agent), credentials=[one for one in held if one.agent == agent.name])
        for agent in context.call(agents.listing).agents
    ]


def own_agents(context: PageContext) -> Response:
    name = user_of(context.person).name
    return context.show("account", agents=[agent for agent in _with_credentials(context) if agent.user == name])


@admins_only
def team_agents(context: PageContext) -> Response:
    return context.show("agents", agents=_with_credentials(context))


def make_own_key(context: PageContext) -> Response:
    return _make_key(context, user_of(context.person).name, "/account")


@admins_only
def make_bot_key(context: PageContext) -> Response:
    name, places = context.form.get("agent", "").strip().lower(), context.form.get("write_in", "").strip()
    is_new = all(agent.name != name for agent in context.call(agents.listing).agents)
    if places and context.form.get("writes") == "everywhere":
        raise Invalid("Either name where the bot may write, or let it write wherever everyone may.")
    narrow = places or (is_new and context.form.get("writes") == "chosen")
    return _make_key(context, None, "/team/agents", places if narrow else None)


def _make_key(context: PageContext, user: str | None, back: str, write_in: str | None = None) -> Response:
    given = context.filled("agent", "label", "read_only", "namespaces", "expires")
    key = context.call(keys.create, user=user, write_in=write_in, **given)
    writable = None
    if write_in is not None:
        granted = (one.namespace for one in context.call(grants.listing).grants if one.subject == f"agent:{key.agent}")
        writable = [f"agents/{key.agent}", *granted]
    return context.show("new_key", key=key, back=back, writable=writable)


def revoke(context: PageContext) -> Response:
    held = next((one for one in context.call(keys.listing).keys if one.id == context.path["id"]), None)
    if held is None:
        raise NotFound("No such key or client is yours to revoke. It may have been revoked already.")
    what, remedy = ("client", "connected again") if held.kind == "oauth" else ("key", "given a new key")
    context.confirm(
        f"Revoke the {what} “{held.label or held.id}”?",
        f"It stops working at once, and whatever uses it as {held.agent} must be {remedy}. The memories stay.",
        "Revoke",
    )
    revoked = context.call(keys.revoke, id=held.id)
    return context.done(context.back("/account"), f"Revoked a {what} of {revoked.agent}.", revoked.warnings)


def remove_agent(context: PageContext) -> Response:
    held = context.call(keys.listing, agent=context.path["name"]).keys
    name = context.path["name"].lower()
    is_bot = any(agent.name == name and agent.user is None for agent in context.call(agents.listing).agents)
    own = "stays too, and admins can still read, move or erase it" if is_bot else "can no longer be read"
    context.confirm(
        f"Remove the agent {name}?",
        f"Its {counted(len(held), 'credential')} and its grants end at once. What it shared stays. "
        f"What is in its own namespace, agents/{name}, {own}.",
        "Remove agent",
    )
    removed = context.call(agents.remove, name=context.path["name"])
    return context.done(context.back("/account"), f"Removed {removed.name}.", removed.warnings)


PAGES = [
    Page("GET", "/account", own_agents),
    Page("POST", "/account/keys", make_own_key, own_agents),
    Page("POST", "/account/keys/{id}/revoke", revoke),
    Page("POST", "/account/agents/{name}/remove", remove_agent),
    Page("GET", "/team/agents", team_agents),
    Page("POST", "/team/agents", make_bot_key, team_agents),
]
