"""Turns a bearer token into an actor. Nothing is cached, so a revocation holds from the very next request."""

import hmac
from contextlib import suppress

from memhold.auth import callers, end_users
from memhold.auth.context import Context
from memhold.auth.oauth.issuer import Issuer
from memhold.auth.principals import Actor, Operator, Principal
from memhold.auth.tokens import hash_secret
from memhold.errors import Unauthenticated, Unavailable
from memhold.schemas.end_users import SEPARATOR
from memhold.storage.accounts import credentials
from memhold.storage.interface import Tx
from memhold.storage.records import Credential

LAST_USE_PRECISION_SECONDS = 60


class Authenticator:
    def __init__(self, context: Context, operator_key: str) -> None:
        self._context = context
        self._operator_hash = hash_secret(operator_key)

    def authenticate(self, token: str, issuer: Issuer) -> Actor:
        if hmac.compare_digest(hash_secret(token), self._operator_hash):
            return Operator()
        now = self._context.clock()
        with self._context.store.accounts.read() as tx:
            if token.startswith(end_users.TOKEN_PREFIX):
                principal = end_users.holder_of(self._context, tx, token, now)
            else:
                principal = _holder_of(tx, issuer, token, now)
        assert principal.credential
        self._note_use(principal.credential, now)
        return principal

    def _note_use(self, credential: Credential, now: float) -> None:
        if abs(now - (credential.last_used_at or 0)) >= LAST_USE_PRECISION_SECONDS:
            # A full disk must not stop reading.
            with suppress(Unavailable), self._context.store.accounts.write(lazy=True) as tx:
                credentials.note_use(tx, credential.id, now)


def _holder_of(tx: Tx, issuer: Issuer, bearer: str, now: float) -> Principal:
    token, confined, end_user = bearer.partition(SEPARATOR)
    digest = hash_secret(token)
    credential = _granted(tx, issuer, token, now) if _is_jwt(token) else credentials.with_secret(tx, digest)
    if credential is None:
        raise Unauthenticated("This token is not known here. Check the server's URL, or get a new key.")
    principal = callers.holder_of(tx, credential, now)
    return end_users.confine(principal, end_user) if confined else principal


def _is_jwt(token: str) -> bool:
    return token.startswith("eyJ") and token.count(".") == 2


def _granted(tx: Tx, issuer: Issuer, token: str, now: float) -> Credential:
    # pyjwt is slow to import, and a server that sees only keys never needs it.
    from memhold.auth.oauth import access_tokens

    return access_tokens.credential_for(tx, issuer, token, now)
