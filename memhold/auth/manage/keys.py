"""Bearer keys; and the listing and revoking of every credential, OAuth grants included."""

from dataclasses import replace

from memhold.auth.context import Context
from memhold.auth.manage import agents as agent_cases
from memhold.auth.manage import grants as grant_cases
from memhold.auth.manage.transaction import AdminTransaction, await_replication, changing, viewing
from memhold.auth.principals import Actor
from memhold.auth.tokens import KEY_PREFIX, hash_secret, new_secret
from memhold.clock import iso, iso_or_none
from memhold.errors import Conflict, Forbidden, Invalid, NotFound
from memhold.periods import expiry
from memhold.schemas.keys import CreatedKey, KeyFilter, KeyId, KeyList, KeyRevoked, KeyView, NewKey
from memhold.schemas.names import matches
from memhold.storage.accounts import agents, credentials, users
from memhold.storage.records import Agent, Credential, User, new_id


def _view(credential: Credential, agent: Agent, user: User | None, now: float) -> KeyView:
    return KeyView(
        id=credential.id,
        kind=credential.kind,
        label=credential.label,
        agent=agent.name,
        user=user.name if user else None,
        status="active" if credential.active(now) else "revoked" if credential.revoked_at else "expired",
        read_only=credential.read_only,
        manage=credential.manage,
        namespaces=list(credential.namespaces) if credential.namespaces else None,
        created_at=iso(credential.created_at),
        expires_at=iso_or_none(credential.expires_at),
        last_used_at=iso_or_none(credential.last_used_at),
    )


def create(context: Context, actor: Actor, request: NewKey) -> CreatedKey:
    """Makes the agent if it is new. The token is in this result and nowhere else."""
    with changing(context, actor, request.tenant, narrowed_too=True) as admin:
        agent, user = _agent_for(admin, request) if request.write_in is None else (_narrow_bot(admin, request), None)
        if request.manage and user is None:
            raise Invalid(f"A managing key acts for a person, and {agent.name} would have none. Add --user NAME.")
        key = Credential(
            id=new_id("k"),
            tenant_id=admin.tenant.id,
            agent_id=agent.id,
            kind="key",
            label=request.label,
            read_only=request.read_only,
            manage=request.manage,
            namespaces=request.namespaces,
            created_at=admin.now,
            expires_at=expiry("expires", request.expires, admin.now) if request.expires else None,
        )
        if actor.credential:
            key = _within(actor.credential, key)
        token = new_secret(KEY_PREFIX)
        credentials.insert(admin.tx, key, hash_secret(token))
        admin.record("key.create", key.id, agent=agent.name, read_only=key.read_only, manage=key.manage)
    return CreatedKey(**dict(_view(key, agent, user, admin.now)), token=token)


def _narrow_bot(admin: AdminTransaction, request: NewKey) -> Agent:
    admin.require_admin("make bots")
    maker = admin.actor.credential
    if maker and (maker.read_only or maker.namespaces is not None):
        raise Forbidden("This credential is narrowed, so it may not say where a bot writes. Use one without limits.")
    if request.user:
        raise Invalid("`write_in` is for a bot, which has no user. Limit a person's key with --namespace.")
    if agents.named(admin.tx, admin.tenant.id, request.agent):
        raise Conflict(f"The agent {request.agent} exists already, so its grants say where it writes. Change those.")
    bot = agent_cases.make(admin, request.agent, None, narrow=True)
    grant_cases.let_into(admin, f"agent:{bot.name}", request.write_in or (), "write")
    return bot


def _agent_for(admin: AdminTransaction, request: NewKey) -> tuple[Agent, User | None]:
    agent = agents.named(admin.tx, admin.tenant.id, request.agent)
    if agent is None:
        user = agent_cases.holder(admin, request.user)
        return agent_cases.make(admin, request.agent, user), user
    if not admin.oversees(agent):
        raise Forbidden(f"The agent {agent.name} is not yours. Choose another name.")
    user = users.get(admin.tx, agent.user_id) if agent.user_id else None
    if request.user and (user is None or user.name != request.user):
        raise Conflict(f"The agent {agent.name} exists and is not {request.user}'s. Choose another name.")
    if user:
        admin.require_self(user, f"make keys for {agent.name}")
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


def listing(context: Context, actor: Actor, request: KeyFilter) -> KeyList:
    with viewing(context, actor, request.tenant) as admin:
        people = {user.id: user for user in users.of_tenant(admin.tx, admin.tenant.id)}
        candidates = (
            [admin.agent_named(request.agent)] if request.agent else agents.of_tenant(admin.tx, admin.tenant.id)
        )
        overseen = {agent.id: agent for agent in candidates if admin.oversees(agent)}
        return KeyList(
            keys=[
                _view(credential, agent, people.get(agent.user_id or ""), admin.now)
                for credential in credentials.of_tenant(admin.tx, admin.tenant.id)
                if (agent := overseen.get(credential.agent_id))
                and (request.include_ended or credential.active(admin.now))
            ]
        )


def revoke(context: Context, actor: Actor, request: KeyId) -> KeyRevoked:
    itself = actor.credential is not None and actor.credential.id == request.id
    with changing(context, actor, request.tenant, narrowed_too=itself) as admin:
        credential = credentials.get(admin.tx, request.id)
        agent = agents.get(admin.tx, credential.agent_id) if credential else None
        if agent is None or agent.tenant_id != admin.tenant.id or not admin.oversees(agent):
            raise NotFound(f"No key with that id is yours to revoke in {admin.tenant.name}. See `memhold key list`.")
        credentials.revoke(admin.tx, request.id, admin.now)
        admin.record("key.revoke", request.id, agent=agent.name)
    return KeyRevoked(id=request.id, agent=agent.name, status="revoked", warnings=await_replication(context))
