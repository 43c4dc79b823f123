"""Making random tokens, and the hashes that are stored in their place."""

import hashlib
import secrets

KEY_PREFIX = "mhk_"
OPERATOR_PREFIX = "mho_"


def new_secret(prefix: str) -> str:
    return prefix + secrets.token_urlsafe(32)


def hash_secret(secret: str) -> str:
    """A fast hash is enough: the secrets are 256 random bits."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
