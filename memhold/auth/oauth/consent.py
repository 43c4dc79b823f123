"""What a person may choose when a client asks for access, and the credential that their approval makes."""

import re
from itertools import count

from memhold.auth.access import Level
from memhold.auth.context import Context
from memhold.auth.manage import agents as agent_cases
from memhold.auth.manage.transaction import AdminTransaction, viewing
from memhold.auth.oauth import scopes
from memhold.auth.oauth.clients import UNUSED_SECONDS, Client
from memhold.auth.people.sessions import user_of
from memhold.auth.principals import Principal
from memhold.errors import Conflict
from memhold.schemas.base import Arguments, Result
from memhold.schemas.names import NAME_LENGTH, Name, Patterns, example_of
from memhold.storage.accounts import agents, credentials, oauth_clients, oauth_grants
from memhold.storage.records import Credential, User, new_id
from memhold.storage.vault import namespaces

NAMESPACES_OFFERED = 24


class Choice(Arguments):
    """`agent` is one of the person's or a new name. Without it, the client gets the agent that `options` suggests."""

    agent: Name | None = None
    read_only: bool = False
    namespaces: Patterns | None = None
    manage: bool = True


def options(context: Context, person: Principal, client_name: str) -> Result:
    user = user_of(person)
    with context.store.vault(person.tenant.id).read() as vault:
        known = dict.fromkeys([person.home, "shared", "projects/*", *namespaces.names(vault)])
    with viewing(context, person, None) as scope:
        theirs = [agent.name for agent in agents.of_user(scope.tx, user.id)]
        suggested, unused = _suggested(scope, user, client_name), _free_name(scope, user, client_name, own_too=False)
    return {
        "agents": theirs,
        "suggested": suggested,
        "unused_name": unused,
        "namespaces": [name for name in known if person.can(example_of(name), Level.READ)][:NAMESPACES_OFFERED],
    }


def approve(
    scope: AdminTransaction, user: User, client: Client, asked: str, choice: Choice, until: float
) -> Credential:
    """The credential lapses at `until` unless its client fetches tokens. It is never wider than what was `asked`."""
    name = choice.agent or _suggested(scope, user, client.name)
    agent = agents.named(scope.tx, scope.tenant.id, name) or agent_cases.make(scope, name, user)
    if agent.user_id != user.id:
        raise Conflict(f"The agent name {name} is taken in {scope.tenant.name}. Choose another.")
    chosen = Credential(
        id=new_id("k"),
        tenant_id=scope.tenant.id,
        agent_id=agent.id,
        kind="oauth",
        label=client.name,
        read_only=choice.read_only,
        manage=choice.manage,
        namespaces=choice.namespaces,
        created_at=scope.now,
        expires_at=until,
    )
    credential = scopes.narrowed(chosen, asked)
    credentials.insert(scope.tx, credential)
    oauth_clients.keep(scope.tx, client.id, scope.now + UNUSED_SECONDS)
    scope.record("oauth.approve", credential.id, agent=name, client=client.id, scope=scopes.of(credential))
    return credential


def _suggested(scope: AdminTransaction, user: User, client_name: str) -> str:
    """By the client's name and not its id, since some clients register anew each time that they connect."""
    last = oauth_grants.last_agent(scope.tx, user.id, client_name)
    return last or _free_name(scope, user, client_name, own_too=True)


def _free_name(scope: AdminTransaction, user: User, client_name: str, *, own_too: bool) -> str:
    # Claude Code registers as "Claude Code (SERVER)".
    words = re.findall("[a-z0-9]+", client_name.partition("(")[0].lower())
    short = "-".join(word for word in words if word != "memhold") or "client"
    stem = f"{user.name}-{short}"[: NAME_LENGTH - 4].rstrip("-")
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))

    def is_free(name: str) -> bool:
        if agent := agents.named(scope.tx, scope.tenant.id, name):
            return own_too and agent.user_id == user.id
        with scope.context.store.vault(scope.tenant.id).read() as vault:
            return not namespaces.holds_anything(vault, f"agents/{name}", scope.now)

    return next(filter(is_free, names))
