"""Encrypts the secrets that the server must be able to read back, under a key that is not in the database."""

import base64
import hmac
import secrets
from collections.abc import Sequence
from contextlib import suppress

from memhold.errors import Unavailable

_VERSION = "v1."
_NONCE_BYTES = 12


class CannotUnseal(Unavailable):
    pass


class Sealer:
    """AES-256-GCM. The first of `keys` seals, and any of them unseals. With none, it makes a key that lasts for now.

    `purpose` says what a secret is and whose, such as `sso-secret TENANT_ID`. A sealed value opens only for the same
    purpose, so it cannot be copied to another row.
    """

    def __init__(self, keys: Sequence[str] = ()) -> None:
        self._keys = [hmac.digest(key.encode(), b"memhold sealing", "sha256") for key in keys or [secrets.token_hex()]]

    def seal(self, secret: str, purpose: str) -> str:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        nonce = secrets.token_bytes(_NONCE_BYTES)
        sealed = AESGCM(self._keys[0]).encrypt(nonce, secret.encode(), purpose.encode())
        return _VERSION + base64.urlsafe_b64encode(nonce + sealed).decode().rstrip("=")

    def unseal(self, sealed: str, purpose: str) -> str:
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        if not sealed.startswith(_VERSION):
            raise CannotUnseal("A stored secret was sealed by a newer memhold. Upgrade, or enter the secret again.")
        for key in self._keys:
            with suppress(InvalidTag, ValueError):
                raw = base64.urlsafe_b64decode(sealed.removeprefix(_VERSION) + "==")
                return AESGCM(key).decrypt(raw[:_NONCE_BYTES], raw[_NONCE_BYTES:], purpose.encode()).decode()
        raise CannotUnseal(
            "A stored secret was sealed under another key. An admin can enter the secret again, "
            "or the operator can put the earlier key in MEMHOLD_SECRETS_KEY."
        )
