"""Bearer keys; and the listing and revoking of every credential, OAuth grants included."""

from dataclasses import replace

from memhold.auth.authentication import KEY_PREFIX, hash_secret, new_secret
from memhold.auth.context import Context
from memhold.auth.manage import agents as agent_cases
from memhold.auth.manage.transaction import AdminTransaction, InTenant, await_replication, changing, viewing
from memhold.auth.principals import Actor
from memhold.clock import iso, iso_or_none
from memhold.errors import Conflict, Forbidden, Invalid, NotFound
from memhold.periods import expiry
from memhold.schemas.base import Label, Result
from memhold.schemas.names import Name, Patterns, matches
from memhold.storage.accounts import agents, credentials, users
from memhold.storage.records import Agent, Credential, User, new_id


class NewKey(InTenant):
    agent: Name
    user: Name | None = None
    label: Label = ""
    read_only: bool = False
    manage: bool = False
    namespaces: Patterns | None = None
    expires: Label | None = None


class KeyFilter(InTenant):
    agent: Name | None = None
    include_ended: bool = False


class KeyId(InTenant):
    id: Label


def _view(credential: Credential, agent: Agent, user: User | None, now: float) -> Result:
    return {
        "id": credential.id,
        "kind": credential.kind,
        "label": credential.label,
        "agent": agent.name,
        "user": user and user.name,
        "status": "active" if credential.active(now) else "revoked" if credential.revoked_at else "expired",
        "read_only": credential.read_only,
        "manage": credential.manage,
        "namespaces": credential.namespaces and list(credential.namespaces),
        "created_at": iso(credential.created_at),
        "expires_at": iso_or_none(credential.expires_at),
        "last_used_at": iso_or_none(credential.last_used_at),
    }


def create(context: Context, actor: Actor, request: NewKey) -> Result:
    """Makes the agent if it is new. The token is in this result and nowhere else."""
    with changing(context, actor, request.tenant, narrowed_too=True) as scope:
        agent, user = _agent_for(scope, request)
        if request.manage and user is None:
            raise Invalid(f"A managing key acts for a person, and {agent.name} would have none. Add --user NAME.")
        key = Credential(
            id=new_id("k"),
            tenant_id=scope.tenant.id,
            agent_id=agent.id,
            kind="key",
            label=request.label,
            read_only=request.read_only,
            manage=request.manage,
            namespaces=request.namespaces,
            created_at=scope.now,
            expires_at=expiry("expires", request.expires, scope.now) if request.expires else None,
        )
        if actor.credential:
            key = _within(actor.credential, key)
        token = new_secret(KEY_PREFIX)
        credentials.insert(scope.tx, key, hash_secret(token))
        scope.record("key.create", key.id, agent=agent.name, read_only=key.read_only, manage=key.manage)
    return _view(key, agent, user, scope.now) | {"token": token}


def _agent_for(scope: AdminTransaction, request: NewKey) -> tuple[Agent, User | None]:
    agent = agents.named(scope.tx, scope.tenant.id, request.agent)
    if agent is None:
        user = agent_cases.holder(scope, request.user)
        return agent_cases.make(scope, request.agent, user), user
    if not scope.oversees(agent):
        raise Forbidden(f"The agent {agent.name} is not yours. Choose another name.")
    user = users.get(scope.tx, agent.user_id) if agent.user_id else None
    if request.user and (user is None or user.name != request.user):
        raise Conflict(f"The agent {agent.name} exists and is not {request.user}'s. Choose another name.")
    if user:
        scope.require_self(user, f"make keys for {agent.name}")
    return agent, user


def _within(maker: Credential, key: Credential) -> Credential:
    """No credential makes a wider one, or one that outlives it."""
    if maker.read_only and not key.read_only:
        raise Forbidden("A read-only credential makes only read-only keys. Add --read-only.")
    if maker.namespaces is not None:
        # A pattern that matches another pattern's text also matches all that the other does.
        inside = key.namespaces and all(any(matches(outer, n) for outer in maker.namespaces) for n in key.namespaces)
        if not inside:
            raise Forbidden(f"This credential makes keys only within {', '.join(maker.namespaces)}. Add --namespace.")
    if maker.expires_at is None:
        return key
    if key.expires_at is not None and key.expires_at > maker.expires_at:
        raise Forbidden(f"This key expires at {iso(maker.expires_at)}, and makes none that outlives it.")
    return replace(key, expires_at=key.expires_at or maker.expires_at)


def listing(context: Context, actor: Actor, request: KeyFilter) -> Result:
    with viewing(context, actor, request.tenant) as scope:
        people = {user.id: user for user in users.of_tenant(scope.tx, scope.tenant.id)}
        candidates = (
            [scope.agent_named(request.agent)] if request.agent else agents.of_tenant(scope.tx, scope.tenant.id)
        )
        overseen = {agent.id: agent for agent in candidates if scope.oversees(agent)}
        return {
            "keys": [
                _view(credential, agent, people.get(agent.user_id or ""), scope.now)
                for credential in credentials.of_tenant(scope.tx, scope.tenant.id)
                if (agent := overseen.get(credential.agent_id))
                and (request.include_ended or credential.active(scope.now))
            ]
        }


def revoke(context: Context, actor: Actor, request: KeyId) -> Result:
    itself = actor.credential is not None and actor.credential.id == request.id
    with changing(context, actor, request.tenant, narrowed_too=itself) as scope:
        credential = credentials.get(scope.tx, request.id)
        agent = agents.get(scope.tx, credential.agent_id) if credential else None
        if agent is None or agent.tenant_id != scope.tenant.id or not scope.oversees(agent):
            raise NotFound(f"No key with that id is yours to revoke in {scope.tenant.name}. See `memhold key list`.")
        credentials.revoke(scope.tx, request.id, scope.now)
        scope.record("key.revoke", request.id, agent=agent.name)
    return await_replication(context, {"id": request.id, "agent": agent.name, "status": "revoked"})
