"""Agents with their keys and connected clients: a person's own, and for an admin the team's."""

from starlette.responses import Response

from memhold.arguments import Result
from memhold.auth.manage import agents, keys
from memhold.auth.people.sessions import user_of
from memhold.errors import NotFound
from memhold.server.console.desk import Desk, Page, admins_only
from memhold.server.console.display.wording import counted


def _with_credentials(desk: Desk) -> list[Result]:
    held = desk.ask(keys.listing)["keys"]
    return [
        agent | {"credentials": [one for one in held if one["agent"] == agent["name"]]}
        for agent in desk.ask(agents.listing)["agents"]
    ]


def own_agents(desk: Desk) -> Response:
    name = user_of(desk.person).name
    return desk.show("account", agents=[agent for agent in _with_credentials(desk) if agent["user"] == name])


@admins_only
def team_agents(desk: Desk) -> Response:
    return desk.show("agents", agents=_with_credentials(desk))


def make_own_key(desk: Desk) -> Response:
    return _make_key(desk, user_of(desk.person).name, "/account")


@admins_only
def make_bot_key(desk: Desk) -> Response:
    return _make_key(desk, None, "/team/agents")


def _make_key(desk: Desk, user: str | None, back: str) -> Response:
    key = desk.ask(keys.create, user=user, **desk.filled("agent", "label", "read_only", "namespaces", "expires"))
    return desk.show("new_key", key=key, back=back)


def revoke(desk: Desk) -> Response:
    held = next((one for one in desk.ask(keys.listing)["keys"] if one["id"] == desk.path["id"]), None)
    if held is None:
        raise NotFound("No such key or client is yours to revoke. It may have been revoked already.")
    what, remedy = ("client", "connected again") if held["kind"] == "oauth" else ("key", "given a new key")
    desk.confirm(
        f"Revoke the {what} “{held['label'] or held['id']}”?",
        f"It stops working at once, and whatever uses it as {held['agent']} must be {remedy}. The memories stay.",
        "Revoke",
    )
    revoked = desk.ask(keys.revoke, id=held["id"])
    return desk.done(desk.back("/account"), f"Revoked a {what} of {revoked['agent']}.", revoked["warnings"])


def remove_agent(desk: Desk) -> Response:
    held = desk.ask(keys.listing, agent=desk.path["name"])["keys"]
    desk.confirm(
        f"Remove the agent {desk.path['name']}?",
        f"Its {counted(len(held), 'credential')} and its grants end at once. What it shared stays, "
        "but what is in its own namespace can no longer be read.",
        "Remove agent",
    )
    removed = desk.ask(agents.remove, name=desk.path["name"])
    return desk.done(desk.back("/account"), f"Removed {removed['name']}.", removed["warnings"])


PAGES = [
    Page("GET", "/account", own_agents),
    Page("POST", "/account/keys", make_own_key, own_agents),
    Page("POST", "/account/keys/{id}/revoke", revoke),
    Page("POST", "/account/agents/{name}/remove", remove_agent),
    Page("GET", "/team/agents", team_agents),
    Page("POST", "/team/agents", make_bot_key, team_agents),
]
