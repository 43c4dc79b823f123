"""Reads what a client says of itself (RFC 7591 §2), in a registration or in a metadata document.

Real clients list grants, scopes and callbacks that we do not offer, so those are dropped and the client is not refused.
"""

import json
import re
from typing import Any

from authlib.oauth2.base import OAuth2Error

from memhold.auth.oauth import redirects
from memhold.auth.oauth.issuer import AUTH_METHODS, BEARER_GRANT, DEVICE_GRANT, SECRET_METHODS

MOST_REDIRECTS = 10
MOST_KEYS = 5
NAME_LENGTH = 80


class BadMetadata(OAuth2Error):
    error = "invalid_client_metadata"


class BadRedirect(BadMetadata):
    error = "invalid_redirect_uri"


def decode(body: bytes) -> dict[str, Any]:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise BadMetadata("The client's metadata is not a JSON object.")
    return document


def understood(document: dict[str, Any], *, may_have_secret: bool) -> dict[str, Any]:
    grants = _strings(document, "grant_types") or ["authorization_code"]
    grants = [grant for grant in ("authorization_code", DEVICE_GRANT, BEARER_GRANT) if grant in grants]
    if not grants:
        raise BadMetadata("The client needs the authorization code, device or JWT bearer grant. A bot can use a key.")
    uris = list(dict.fromkeys(filter(redirects.acceptable, _strings(document, "redirect_uris"))))
    if "authorization_code" in grants and not 0 < len(uris) <= MOST_REDIRECTS:
        raise BadRedirect(
            f"redirect_uris needs 1 to {MOST_REDIRECTS} addresses with no fragment: "
            "https, http on localhost, or a scheme of the app's own."
        )
    metadata = {
        "client_name": _name(document.get("client_name")),
        "redirect_uris": uris[:MOST_REDIRECTS],
        # A client that forgets to ask for refresh tokens would be signed out every hour.
        "grant_types": [*grants, "refresh_token"],
        "auth_methods": _methods(document, may_have_secret),
    }
    return metadata | (_key_source(document) if "private_key_jwt" in metadata["auth_methods"] else {})


def rsa_keys(key_set: object) -> list[dict[str, str]]:
    """The public halves alone, and a bounded number."""
    keys = key_set.get("keys") if isinstance(key_set, dict) else None
    usable = [
        {"kty": "RSA", "n": key["n"], "e": key["e"], "kid": str(key.get("kid", ""))[:200]}
        for key in (keys if isinstance(keys, list) else ())
        if isinstance(key, dict) and key.get("kty") == "RSA" and key.get("use", "sig") == "sig"
        # 2048 to 4096 bits.
        if _encoded(key.get("n"), "342,684") and _encoded(key.get("e"), "1,8")
    ]
    return usable[:MOST_KEYS]


def _encoded(value: object, length: str) -> bool:
    return isinstance(value, str) and re.fullmatch(rf"[\w-]{{{length}}}", value, re.ASCII) is not None


def _strings(document: dict[str, Any], name: str) -> list[str]:
    value = document.get(name) or []
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise (BadRedirect if name == "redirect_uris" else BadMetadata)(f"{name} should be a list of strings.")
    return value


def _name(given: object) -> str:
    """People read it at consent, so it holds no character that hides or reorders others."""
    words = given.split() if isinstance(given, str) else []
    return "".join(filter(str.isprintable, " ".join(words)))[:NAME_LENGTH].strip() or "Unnamed client"


def _methods(document: dict[str, Any], may_have_secret: bool) -> list[str]:
    """The preferred one first. A document is public, so a client that is known by one can have no shared secret."""
    listed = [document.get("token_endpoint_auth_method") or (SECRET_METHODS[0] if may_have_secret else "none")]
    if not may_have_secret:
        listed += _strings(document, "token_endpoint_auth_methods_supported")
    shared = [method for method in listed if method in AUTH_METHODS]
    if usable := [method for method in dict.fromkeys(shared) if may_have_secret or method not in SECRET_METHODS]:
        return usable
    raise BadMetadata("token_endpoint_auth_method is not one that this server offers such a client. Use none.")


def _key_source(document: dict[str, Any]) -> dict[str, Any]:
    if keys := rsa_keys(document.get("jwks")):
        return {"keys": keys}
    uri = document.get("jwks_uri")
    if isinstance(uri, str) and uri.startswith("https://") and redirects.acceptable(uri):
        return {"jwks_uri": uri}
    if "none" in _strings(document, "token_endpoint_auth_methods_supported"):
        return {}
    raise BadMetadata("private_key_jwt needs an https jwks_uri, or jwks with an RSA key.")
