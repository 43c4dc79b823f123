"""Loads the principal behind a credential or a browser session, and refuses one whose access has ended."""

from dataclasses import replace

from memhold.auth import principals
from memhold.auth.principals import Actor, Operator, Principal
from memhold.clock import iso
from memhold.errors import Forbidden, Unauthenticated
from memhold.storage.accounts import agents, browsers, credentials, sso, tenants, users
from memhold.storage.interface import Tx
from memhold.storage.records import Credential, Tenant, User

SESSION_ENDED = "Your session has ended. Sign in again."


def require_active(tenant: Tenant) -> None:
    if tenant.suspended:
        raise Forbidden(f"The team {tenant.name} is suspended. Its memories are kept. Ask the operator.")


def suspended(user: User) -> Forbidden:
    return Forbidden(f"The account {user.name} is suspended. Its memories are kept. Ask an admin of your team.")


def needs_fresh_sign_in(tx: Tx, user: User, now: float) -> bool:
    """Whether the person's last company sign-in is older than their tenant allows."""
    required = sso.requirement(tx, user.tenant_id, user.id)
    return required is not None and required.max_age is not None and now >= required.fresh_at + required.max_age


def require_passwords_allowed(tx: Tx, user: User) -> None:
    if sso.requirement(tx, user.tenant_id, user.id):
        raise Forbidden("Your team requires company sign-in, so passwords are off. Continue with your company account.")


def holder_of(tx: Tx, credential: Credential, now: float) -> Principal:
    tenant, agent = tenants.get(tx, credential.tenant_id), agents.get(tx, credential.agent_id)
    if credential.revoked_at is not None or tenant is None or agent is None:
        raise Unauthenticated("This credential was revoked. Sign in again, or get a new key.")
    if credential.expires_at is not None and not credential.active(now):
        raise Unauthenticated(f"This credential expired at {iso(credential.expires_at)}. Get a new one.")
    require_active(tenant)
    holder = principals.for_agent(tx, tenant, agent, credential)
    if holder.user and holder.user.suspended_by:
        raise suspended(holder.user)
    if holder.user and needs_fresh_sign_in(tx, holder.user, now):
        raise Unauthenticated(
            f"Your team requires a fresh company sign-in. Sign in to the console as {holder.user.name}, "
            "or run `memhold login`, and this credential works again."
        )
    return holder


def load_person(tx: Tx, user_id: str) -> Principal:
    user = users.get(tx, user_id)
    tenant = tenants.get(tx, user.tenant_id) if user else None
    if user is None or tenant is None:
        raise Unauthenticated("This account was removed. Ask an admin of your team.")
    require_active(tenant)
    if user.suspended_by:
        raise suspended(user)
    return principals.for_person(tx, tenant, user)


def person_in_session(tx: Tx, session_hash: str, now: float) -> Principal | None:
    user_id = browsers.session_user(tx, session_hash, now, complete=True)
    if user_id is None:
        return None
    person = load_person(tx, user_id)
    if required := sso.requirement(tx, person.tenant.id, user_id):
        began = browsers.company_sign_in_at(tx, session_hash)
        if began is None or (required.max_age is not None and now >= began + required.max_age):
            return None
    return replace(person, session_hash=session_hash)


def as_of_now(tx: Tx, actor: Actor, now: float) -> Actor:
    """Checks a caller again, since a slow request can outlast a revocation. A credential keeps its token's scope."""
    if actor.credential:
        stored = credentials.get(tx, actor.credential.id)
        holder = holder_of(tx, replace(actor.credential, revoked_at=stored.revoked_at if stored else now), now)
        if isinstance(actor, Principal) and actor.access.end_user:
            return replace(holder.confined_to(actor.access.end_user), minted=actor.minted)
        return holder
    if isinstance(actor, Operator) or actor.session_hash is None:
        return actor
    if person := person_in_session(tx, actor.session_hash, now):
        return person
    raise Unauthenticated(SESSION_ENDED)
