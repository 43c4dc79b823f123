"""Access tokens: RS256 JWTs (RFC 9068) that name a grant. The rights are the grant's, and are looked up each time."""

import re
import secrets
from functools import lru_cache
from typing import Any

import jwt
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from memhold.auth.oauth import scopes, signing
from memhold.auth.oauth.issuer import Issuer
from memhold.errors import Unauthenticated, Unavailable
from memhold.storage.accounts import agents, credentials, signing_keys
from memhold.storage.interface import Tx
from memhold.storage.records import Credential

_TYPE = "at+jwt"
_CLAIMS = ["iss", "aud", "sub", "exp", "iat", "jti", "client_id", "scope", "tenant", "grant"]


def issue(tx: Tx, issuer: Issuer, credential: Credential, client_id: str, now: float) -> str:
    key, agent = signing_keys.current(tx), agents.get(tx, credential.agent_id)
    if key is None or agent is None:
        raise Unavailable("No token can be signed just now. Try again.")
    claims = {
        "iss": issuer.url,
        "aud": issuer.resource,
        "sub": agent.user_id or agent.id,
        "iat": int(now),
        "exp": int(now) + issuer.access_seconds,
        "jti": secrets.token_urlsafe(12),
        "client_id": client_id,
        "scope": scopes.of(credential),
        "tenant": credential.tenant_id,
        "grant": credential.id,
    }
    return jwt.encode(claims, _private_key(key.private_pem), "RS256", {"typ": _TYPE, "kid": key.id})


def credential_for(tx: Tx, issuer: Issuer, token: str, now: float) -> Credential:
    """Narrowed to the token's scope. Whether it was revoked is for the caller to check."""
    claims = verified_claims(tx, issuer, token, now)
    if now >= claims["exp"]:
        raise Unauthenticated("This access token has expired. Refresh it, or sign in again.")
    credential = credentials.get(tx, claims["grant"])
    agent = agents.get(tx, credential.agent_id) if credential else None
    if credential is None or agent is None:
        raise Unauthenticated("This credential was revoked. Sign in again.")
    if (credential.kind, credential.tenant_id, agent.user_id or agent.id) != ("oauth", claims["tenant"], claims["sub"]):
        raise _bad("it does not match its grant")
    return scopes.narrowed(credential, claims["scope"])


def verified_claims(tx: Tx, issuer: Issuer, token: str, now: float) -> dict[str, Any]:
    """Checks all but the expiry."""
    try:
        header = jwt.get_unverified_header(token)
        # RFC 9068 §4: no other kind of JWT may pass for an access token.
        if header.get("typ") not in (_TYPE, f"application/{_TYPE}"):
            raise _bad("it is not an access token")
        key_id = header.get("kid", "")
        key = signing_keys.get(tx, key_id) if re.fullmatch(r"\w+", key_id, re.ASCII) else None
        if key is None or not signing.verifies(key, issuer, now):
            raise _bad("its signing key is not known here")
        # Times are held against the server's own clock, not the library's.
        return jwt.decode(
            token,
            _public_key(key.public_jwk),
            algorithms=["RS256"],
            issuer=issuer.url,
            audience=issuer.resource,
            options={"require": _CLAIMS, "verify_exp": False, "verify_iat": False},
        )
    except (jwt.InvalidIssuerError, jwt.InvalidAudienceError):
        raise _bad(f"it was not issued for {issuer.resource}") from None
    except (jwt.InvalidTokenError, RecursionError):
        raise _bad("it is malformed, or its signature is wrong") from None


def _bad(reason: str) -> Unauthenticated:
    return Unauthenticated(f"This token is refused: {reason}. Sign in again.")


@lru_cache(maxsize=1)
def _private_key(pem: str) -> Any:
    # The key is our own, and checking it would take longer than many signatures.
    return load_pem_private_key(pem.encode(), None, unsafe_skip_rsa_key_validation=True)


@lru_cache(maxsize=16)
def _public_key(jwk: str) -> jwt.PyJWK:
    return jwt.PyJWK.from_json(jwk)
