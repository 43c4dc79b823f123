"""Checks the signature of a JWT from another issuer. pyjwt is slow to import, so import this when it is needed."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import jwt

LONGEST_TOKEN = 64 * 1024
CLOCK_SKEW_SECONDS = 60
# RFC 8725 §3.1: never `none`, and never an HMAC, for which a public key could pass as the secret.
_KEY_TYPES = {
    **dict.fromkeys(("RS256", "RS384", "RS512", "PS256", "PS384", "PS512"), "RSA"),
    **dict.fromkeys(("ES256", "ES384", "ES512"), "EC"),
    "EdDSA": "OKP",
}


@dataclass(frozen=True)
class Jwt:
    """Nothing in it can be believed until `signed_by` is true."""

    text: str
    header: dict[str, Any]
    claims: dict[str, Any]

    @property
    def kind(self) -> str:
        """The `typ`, as RFC 7515 §4.1.9 compares it."""
        return str(self.header.get("typ", "jwt")).lower().removeprefix("application/")

    def signed_by(self, keys: Iterable[dict[str, Any]]) -> bool:
        algorithm, key_id = str(self.header.get("alg")), self.header.get("kid")
        verifier = jwt.PyJWS(options={"verify_signature": True, "enforce_minimum_key_length": True})
        for key in keys:
            fits = key.get("kty") == _KEY_TYPES.get(algorithm, "") and key.get("alg", algorithm) == algorithm
            if fits and key_id in (None, key.get("kid", key_id)):
                with suppress(jwt.PyJWTError, ValueError):
                    verifier.decode(self.text, jwt.PyJWK(key, algorithm), [algorithm])
                    return True
        return False


def parse(text: object) -> Jwt | None:
    if isinstance(text, str) and text.isascii() and len(text) <= LONGEST_TOKEN:
        with suppress(jwt.PyJWTError, RecursionError):
            parts = jwt.decode_complete(text, options={"verify_signature": False})
            return Jwt(text, parts["header"], parts["payload"])
    return None
