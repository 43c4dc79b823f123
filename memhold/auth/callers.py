"""Loads the principal behind a credential or a browser session, and refuses one whose access has ended."""

from dataclasses import replace

from memhold.auth import principals
from memhold.auth.principals import Actor, Operator, Principal
from memhold.clock import iso
from memhold.errors import Forbidden, Unauthenticated
from memhold.storage.accounts import agents, browsers, credentials, tenants, users
from memhold.storage.interface import Tx
from memhold.storage.records import Credential, Tenant

SESSION_ENDED = "Your session has ended. Sign in again."


def require_active(tenant: Tenant) -> None:
    if tenant.suspended:
        raise Forbidden(f"The team {tenant.name} is suspended. Its memories are kept. Ask the operator.")


def holder_of(tx: Tx, credential: Credential, now: float) -> Principal:
    tenant, agent = tenants.get(tx, credential.tenant_id), agents.get(tx, credential.agent_id)
    if credential.revoked_at is not None or tenant is None or agent is None:
        raise Unauthenticated("This credential was revoked. Sign in again, or get a new key.")
    if credential.expires_at is not None and not credential.active(now):
        raise Unauthenticated(f"This credential expired at {iso(credential.expires_at)}. Get a new one.")
    require_active(tenant)
    return principals.for_agent(tx, tenant, agent, credential)


def load_person(tx: Tx, user_id: str) -> Principal:
    user = users.get(tx, user_id)
    tenant = tenants.get(tx, user.tenant_id) if user else None
    if user is None or tenant is None:
        raise Unauthenticated("This account was removed. Ask an admin of your team.")
    require_active(tenant)
    return principals.for_person(tx, tenant, user)


def person_in_session(tx: Tx, session_hash: str, now: float) -> Principal | None:
    user_id = browsers.session_user(tx, session_hash, now, complete=True)
    return replace(load_person(tx, user_id), session_hash=session_hash) if user_id else None


def as_of_now(tx: Tx, actor: Actor, now: float) -> Actor:
    """Checks a caller again, since a slow request can outlast a revocation. A credential keeps its token's scope."""
    if actor.credential:
        stored = credentials.get(tx, actor.credential.id)
        return holder_of(tx, replace(actor.credential, revoked_at=stored.revoked_at if stored else now), now)
    if isinstance(actor, Operator) or actor.session_hash is None:
        return actor
    if person := person_in_session(tx, actor.session_hash, now):
        return person
    raise Unauthenticated(SESSION_ENDED)
