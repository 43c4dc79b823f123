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
from memhold.schemas.names import NAME_LENGTH, example_of
from memhold.schemas.sign_in import ConsentChoice, ConsentOptions
from memhold.storage.accounts import agents, credentials, oauth_clients, oauth_grants
from memhold.storage.records import Agent, Credential, User, new_id
from memhold.storage.vault import namespaces

NAMESPACES_OFFERED = 24


def options(context: Context, person: Principal, client_name: str) -> ConsentOptions:
    user = user_of(person)
    with context.store.vault(person.tenant.id).read() as vault:
        known = dict.fromkeys([person.home, "shared", "projects/*", *namespaces.names(vault)])
    with viewing(context, person, None) as admin:
        theirs = [agent.name for agent in agents.of_user(admin.tx, user.id)]
        suggested, unused = _suggested(admin, user, client_name), _free_name(admin, user, client_name, own_too=False)
    return ConsentOptions(
        agents=theirs,
        suggested=suggested,
        unused_name=unused,
        namespaces=[name for name in known if person.can(example_of(name), Level.READ)][:NAMESPACES_OFFERED],
    )


def approve(
    admin: AdminTransaction, user: User, client: Client, asked: str, choice: ConsentChoice, until: float
) -> Credential:
    """The credential lapses at `until` unless its client fetches tokens. It is never wider than what was `asked`."""
    agent = agent_for(admin, user, client, choice.agent)
    chosen = Credential(
        id=new_id("k"),
        tenant_id=admin.tenant.id,
        agent_id=agent.id,
        kind="oauth",
        label=client.name,
        read_only=choice.read_only,
        manage=choice.manage,
        namespaces=choice.namespaces,
        created_at=admin.now,
        expires_at=until,
    )
    credential = scopes.narrowed(chosen, asked)
    credentials.insert(admin.tx, credential)
    oauth_clients.keep(admin.tx, client.id, admin.now + UNUSED_SECONDS)
    admin.record("oauth.approve", credential.id, agent=agent.name, client=client.id, scope=scopes.of(credential))
    return credential


def agent_for(admin: AdminTransaction, user: User, client: Client, chosen: str | None = None) -> Agent:
    """The person's agent for this client. Makes it if it is new."""
    name = chosen or _suggested(admin, user, client.name)
    agent = agents.named(admin.tx, admin.tenant.id, name) or agent_cases.make(admin, name, user)
    if agent.user_id != user.id:
        raise Conflict(f"The agent name {name} is taken in {admin.tenant.name}. Choose another.")
    return agent


def _suggested(admin: AdminTransaction, user: User, client_name: str) -> str:
    """By the client's name and not its id, since some clients register anew each time that they connect."""
    last = oauth_grants.last_agent(admin.tx, user.id, client_name)
    return last or _free_name(admin, user, client_name, own_too=True)


def _free_name(admin: AdminTransaction, user: User, client_name: str, *, own_too: bool) -> str:
    # Claude Code registers as "Claude Code (SERVER)".
    words = re.findall("[a-z0-9]+", client_name.partition("(")[0].lower())
    short = "-".join(word for word in words if word != "memhold") or "client"
    stem = f"{user.name}-{short}"[: NAME_LENGTH - 4].rstrip("-")
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))

    def is_free(name: str) -> bool:
        if agent := agents.named(admin.tx, admin.tenant.id, name):
            return own_too and agent.user_id == user.id
        with admin.context.store.vault(admin.tenant.id).read() as vault:
            return not namespaces.holds_anything(vault, f"agents/{name}", admin.now)

    return next(filter(is_free, names))
