"""Dynamic client registration (RFC 7591). Registering gives no access: only a person's consent does."""

import secrets
from typing import Any

from memhold.auth.context import Context
from memhold.auth.oauth import client_metadata, clients
from memhold.auth.oauth.clients import Client
from memhold.auth.oauth.issuer import SECRET_METHODS
from memhold.auth.tokens import hash_secret, new_secret


def register(context: Context, body: bytes) -> dict[str, Any]:
    metadata = client_metadata.understood(client_metadata.decode(body), may_have_secret=True)
    method, now = metadata["auth_methods"][0], context.clock()
    secret = new_secret("mhc_") if method in SECRET_METHODS else None
    # RFC 9700 §4.15: a client never chooses its id.
    client = Client(f"c_{secrets.token_hex(16)}", metadata, hash_secret(secret) if secret else None)
    # A stranger's request causes no upload. The consent that follows carries this row along.
    with context.store.accounts.write(lazy=True) as tx:
        clients.store(tx, client, now, context.account_limits.unused_clients)
    return {
        "client_id": client.id,
        "client_id_issued_at": int(now),
        **({"client_secret": secret, "client_secret_expires_at": 0} if secret else {}),
        **{name: metadata[name] for name in ("client_name", "redirect_uris", "grant_types")},
        "response_types": ["code"] if client.check_response_type("code") else [],
        "token_endpoint_auth_method": method,
    }
