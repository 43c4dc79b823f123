"""Confines a caller to one of its agent's end users, and mints tokens that are confined so. See docs/library.md.

A minted token is stored nowhere. It is a sealed note of the key that made it, and that key is checked on every request.
"""

import hashlib
import json
import re
from dataclasses import replace

from memhold.auth import callers
from memhold.auth.access import Level
from memhold.auth.context import Context
from memhold.auth.principals import Principal
from memhold.auth.sealing import CannotUnseal
from memhold.clock import iso
from memhold.errors import Forbidden, Invalid, Unauthenticated
from memhold.schemas.end_users import SEPARATOR, EndUserToken, TokenRequest
from memhold.schemas.names import END_USER_MARK
from memhold.storage.accounts import credentials
from memhold.storage.interface import Tx

TOKEN_PREFIX = "mhu_"
_PURPOSE = "end-user token"


def confine(principal: Principal, digest: str) -> Principal:
    """For the bearer token `KEY~DIGEST`."""
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise Unauthenticated(f"After `{SEPARATOR}` comes the SHA-256 of the end user's id, in lower-case hex.")
    assert principal.agent
    # Hashed again with the agent's name, so that the audit log does not show which end users two agents have in common.
    label = hashlib.sha256(f"{principal.agent.name} {digest}".encode()).hexdigest()[:32]
    return principal.confined_to(f"agents/{principal.agent.name}/{END_USER_MARK}{label}")


def require_end_user(principal: Principal) -> str:
    """Returns the end user's namespace."""
    if principal.access.end_user is None:
        raise Invalid(
            f"Say which end user: call this on `client.for_user(ID)`, or send the bearer token KEY{SEPARATOR}DIGEST, "
            "where DIGEST is the SHA-256 of their id."
        )
    return principal.access.end_user


def mint(context: Context, principal: Principal, request: TokenRequest) -> EndUserToken:
    namespace, key = require_end_user(principal), principal.credential
    # A token that could mint would never have to end. An OAuth token has a scope and an end that its grant lacks.
    if principal.minted or key is None or key.kind != "key":
        raise Forbidden("Only a key mints tokens for end users. Make one with `memhold key create AGENT`.")
    principal.require(namespace, Level.READ, "mint a token")
    expires_at = context.clock() + request.expires_in
    expires_at = min(expires_at, key.expires_at or expires_at)
    read_only = request.read_only or key.read_only
    note = json.dumps([key.id, namespace, expires_at, read_only])
    # With its 28 bytes of nonce and tag it fills base64's groups of three, so that no other spelling of a token works.
    sealed = context.sealer.seal(note + " " * (-(len(note) + 28) % 3), _PURPOSE)
    return EndUserToken(
        token=TOKEN_PREFIX + sealed, expires_at=iso(expires_at), read_only=read_only, namespace=namespace
    )


def holder_of(context: Context, tx: Tx, token: str, now: float) -> Principal:
    """The principal behind a minted token."""
    unknown = Unauthenticated("This end user's token is not known here. Ask the application for a new one.")
    if not re.fullmatch(rf"{TOKEN_PREFIX}v1\.([\w-]{{4}})+", token, re.ASCII):
        raise unknown
    try:
        note = context.sealer.unseal(token.removeprefix(TOKEN_PREFIX), _PURPOSE)
    except CannotUnseal:
        raise unknown from None
    key_id, namespace, expires_at, read_only = json.loads(note)
    if (key := credentials.get(tx, key_id)) is None:
        raise unknown
    narrowed = replace(
        key, read_only=key.read_only or read_only, expires_at=min(expires_at, key.expires_at or expires_at)
    )
    return replace(callers.holder_of(tx, narrowed, now).confined_to(namespace), minted=True)
