"""Client authentication by a signed JWT (RFC 7523, `private_key_jwt`), which some ChatGPT connectors insist on."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import jwt

from memhold.auth.context import Context
from memhold.auth.oauth import client_metadata, clients
from memhold.auth.oauth.client_metadata import BadMetadata
from memhold.auth.oauth.clients import Client
from memhold.auth.oauth.issuer import Issuer
from memhold.auth.tokens import hash_secret
from memhold.outbound import FetchFailed, GuardedClient
from memhold.storage.accounts import oauth_clients
from memhold.storage.interface import Tx

log = logging.getLogger(__name__)

TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
KEY_SET_BYTES = 32 * 1024
KEYS_FRESH_SECONDS, REFETCH_SECONDS = 3600, 60
LONGEST_LIFE_SECONDS, SKEW_SECONDS = 3600, 60


def fetch_keys(context: Context, fetcher: GuardedClient, form: Mapping[str, str]) -> None:
    """Gets the keys that the form's assertion will need. Call it outside any transaction."""
    now = context.clock()
    with context.store.accounts.read() as tx:
        client, key_id = _claimed(tx, form, now)
    if client is None or "jwks_uri" not in client.metadata:
        return
    fresh_for = KEYS_FRESH_SECONDS if _candidates(client, key_id) else REFETCH_SECONDS
    if now - client.metadata.get("keys_at", 0) < fresh_for:
        return
    fetched: dict[str, Any] = {"keys_at": now}
    try:
        body = fetcher.get(client.metadata["jwks_uri"], KEY_SET_BYTES)
        fetched["keys"] = client_metadata.rsa_keys(client_metadata.decode(body))
    except (FetchFailed, BadMetadata) as error:
        log.warning("client keys not fetched", extra={"facts": {"client": client.id, "reason": str(error)}})
    with context.store.accounts.write(lazy=True) as tx:
        if clients.find(tx, client.id, now) == client:
            oauth_clients.set_metadata(tx, client.id, client.metadata | fetched)


def authenticate(tx: Tx, issuer: Issuer, form: Mapping[str, str], now: float) -> Client | None:
    client, key_id = _claimed(tx, form, now)
    claims = _verified(form["client_assertion"], client, key_id, issuer) if client else None
    if client is None or claims is None:
        return None
    starts, ends = claims.get("nbf", 0), claims["exp"]
    if not isinstance(starts, int | float) or not isinstance(ends, int | float):
        return None
    if not (starts < now + SKEW_SECONDS and now - SKEW_SECONDS < ends < now + LONGEST_LIFE_SECONDS + SKEW_SECONDS):
        return None
    # RFC 7523 §3: each works once.
    unspent = oauth_clients.spend_assertion(tx, hash_secret(f"{client.id} {claims['jti']}"), ends + SKEW_SECONDS, now)
    return client if unspent else None


def _claimed(tx: Tx, form: Mapping[str, str], now: float) -> tuple[Client | None, str | None]:
    """Whose the assertion says it is, and under which key. Nothing is verified yet."""
    if form.get("client_assertion_type") == TYPE:
        with suppress(jwt.InvalidTokenError, RecursionError):
            token = jwt.decode_complete(form.get("client_assertion", ""), options={"verify_signature": False})
            subject = token["payload"].get("sub")
            if isinstance(subject, str) and subject.isprintable() and form.get("client_id", subject) == subject:
                return clients.find(tx, subject, now), token["header"].get("kid")
    return None, None


def _candidates(client: Client, key_id: str | None) -> list[dict[str, str]]:
    return [key for key in client.metadata.get("keys", ()) if key_id in (None, key["kid"])]


def _verified(assertion: str, client: Client, key_id: str | None, issuer: Issuer) -> dict[str, Any] | None:
    for key in _candidates(client, key_id):
        with suppress(jwt.PyJWTError, ValueError):
            return jwt.decode(
                assertion,
                jwt.PyJWK(key, "RS256"),
                algorithms=["RS256"],
                issuer=client.id,
                audience=[issuer.url, f"{issuer.url}/token"],
                options={"require": ["exp", "jti"], "verify_exp": False, "verify_iat": False, "verify_nbf": False},
            )
    return None
