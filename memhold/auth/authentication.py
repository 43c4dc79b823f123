"""Turns a bearer token into an actor. Nothing is cached, so a revocation holds from the very next request."""

import hashlib
import hmac
import secrets
from contextlib import suppress
from dataclasses import replace

from memhold.auth import principals
from memhold.auth.context import Context
from memhold.auth.oauth.issuer import Issuer
from memhold.auth.principals import Actor, Operator, Principal
from memhold.clock import iso
from memhold.errors import Forbidden, Unauthenticated, Unavailable
from memhold.storage.accounts import agents, credentials, tenants
from memhold.storage.interface import Tx
from memhold.storage.records import Credential, Tenant

KEY_PREFIX = "mhk_"
OPERATOR_PREFIX = "mho_"
LAST_USE_PRECISION_SECONDS = 60


def new_secret(prefix: str) -> str:
    return prefix + secrets.token_urlsafe(32)


def hash_secret(secret: str) -> str:
    """A fast hash is enough: the secrets are 256 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def require_active(tenant: Tenant) -> None:
    if tenant.suspended:
        raise Forbidden(f"The team {tenant.name} is suspended. Its memories are kept. Ask the operator.")


class Authenticator:
    def __init__(self, context: Context, operator_key: str) -> None:
        self._context = context
        self._operator_hash = hash_secret(operator_key)

    def authenticate(self, token: str, issuer: Issuer) -> Actor:
        digest = hash_secret(token)
        if hmac.compare_digest(digest, self._operator_hash):
            return Operator()
        now = self._context.clock()
        with self._context.store.accounts.read() as tx:
            credential = _granted(tx, issuer, token, now) if _is_jwt(token) else credentials.with_secret(tx, digest)
            if credential is None:
                raise Unauthenticated("This token is not known here. Check the server's URL, or get a new key.")
            principal = _principal(tx, credential, now)
        self._note_use(credential, now)
        return principal

    def _note_use(self, credential: Credential, now: float) -> None:
        if abs(now - (credential.last_used_at or 0)) >= LAST_USE_PRECISION_SECONDS:
            # A full disk must not stop reading.
            with suppress(Unavailable), self._context.store.accounts.write(lazy=True) as tx:
                credentials.note_use(tx, credential.id, now)


def holder_now(tx: Tx, presented: Credential, now: float) -> Principal:
    """Checks a credential again. It stays as narrow as the token that it came with."""
    stored = credentials.get(tx, presented.id)
    return _principal(tx, replace(presented, revoked_at=stored.revoked_at if stored else now), now)


def _is_jwt(token: str) -> bool:
    return token.startswith("eyJ") and token.count(".") == 2


def _granted(tx: Tx, issuer: Issuer, token: str, now: float) -> Credential:
    # pyjwt is slow to import, and a server that sees only keys never needs it.
    from memhold.auth.oauth import access_tokens

    return access_tokens.credential_for(tx, issuer, token, now)


def _principal(tx: Tx, credential: Credential, now: float) -> Principal:
    tenant, agent = tenants.get(tx, credential.tenant_id), agents.get(tx, credential.agent_id)
    if credential.revoked_at is not None or tenant is None or agent is None:
        raise Unauthenticated("This credential was revoked. Sign in again, or get a new key.")
    if credential.expires_at is not None and not credential.active(now):
        raise Unauthenticated(f"This credential expired at {iso(credential.expires_at)}. Get a new one.")
    require_active(tenant)
    return principals.for_agent(tx, tenant, agent, credential)
