"""The RSA keys that sign access tokens. They live with the accounts, so every node and every restore has them."""

import json
from typing import Any

from memhold.auth.context import Context
from memhold.auth.manage.transaction import await_replication, require_operator
from memhold.auth.oauth.issuer import Issuer
from memhold.auth.principals import Actor
from memhold.clock import iso, iso_or_none
from memhold.schemas.base import Arguments
from memhold.schemas.keys import SigningKeyList, SigningKeyRotated, SigningKeyRotation, SigningKeyView
from memhold.storage import audit
from memhold.storage.accounts import signing_keys
from memhold.storage.accounts.signing_keys import SigningKey
from memhold.storage.records import AuditEntry, new_id


def ensure_key(context: Context) -> None:
    """The first key is made when it is first needed, which keeps the making out of the start-up time."""
    with context.store.accounts.read() as tx:
        if signing_keys.current(tx):
            return
    key = _generate(context.clock())
    with context.store.accounts.write() as tx:
        if signing_keys.current(tx) is None:
            signing_keys.make_current(tx, key)


def verifies(key: SigningKey, issuer: Issuer, now: float) -> bool:
    """A retired key is good until the last token that it signed has expired."""
    return key.retired_at is None or now < key.retired_at + issuer.access_seconds


def jwks(context: Context, issuer: Issuer) -> dict[str, Any]:
    ensure_key(context)
    with context.store.accounts.read() as tx:
        keys = signing_keys.every(tx)
    return {"keys": [json.loads(key.public_jwk) for key in keys if verifies(key, issuer, context.clock())]}


def listing(context: Context, actor: Actor, request: Arguments) -> SigningKeyList:
    require_operator(actor, "list signing keys")
    with context.store.accounts.read() as tx:
        return SigningKeyList(keys=[_view(key) for key in signing_keys.every(tx)])


def rotate(context: Context, actor: Actor, request: SigningKeyRotation) -> SigningKeyRotated:
    """Signs nobody out. After `revoke_old` access tokens fail at once, and clients refresh them unasked."""
    require_operator(actor, "rotate the signing key")
    key = _generate(context.clock())
    with context.store.accounts.write() as tx:
        signing_keys.make_current(tx, key)
        if request.revoke_old:
            signing_keys.delete_retired(tx)
        detail = {"revoke_old": request.revoke_old}
        entry = AuditEntry(key.created_at, None, actor.author, None, "signing_key.rotate", key.id, detail=detail)
        audit.append(tx, entry)
    return SigningKeyRotated(**dict(_view(key)), warnings=await_replication(context))


def _view(key: SigningKey) -> SigningKeyView:
    return SigningKeyView(id=key.id, created_at=iso(key.created_at), retired_at=iso_or_none(key.retired_at))


def _generate(now: float) -> SigningKey:
    from cryptography.hazmat.primitives.asymmetric import rsa
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
    from jwt.algorithms import RSAAlgorithm

    private, key_id = rsa.generate_private_key(public_exponent=65537, key_size=2048), new_id("s")
    numbers = RSAAlgorithm.to_jwk(private.public_key(), as_dict=True)
    public = {"kty": "RSA", "use": "sig", "alg": "RS256", "kid": key_id, "n": numbers["n"], "e": numbers["e"]}
    pem = private.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return SigningKey(key_id, json.dumps(public), pem.decode(), now)
