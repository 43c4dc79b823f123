"""Reads what an issuer publishes: its endpoints (OpenID Connect Discovery 1.0) and its public keys."""

import json
from dataclasses import dataclass
from typing import Any

from memhold.errors import Invalid
from memhold.outbound import AddressRefused, FetchFailed, GuardedClient

DOCUMENT_BYTES = 128 * 1024
MOST_KEYS = 20
_REDIRECTS = 3
_WELL_KNOWN = "/.well-known/openid-configuration"
_PUBLIC_PARTS = ("kty", "kid", "alg", "n", "e", "crv", "x", "y")


class NoSigningKey(FetchFailed):
    """The issuer answered with a key set, and nothing in it can sign."""


@dataclass(frozen=True)
class Endpoints:
    """A CI system publishes only `issuer` and `jwks`."""

    issuer: str
    jwks: str
    authorization: str | None
    token: str | None
    userinfo: str | None
    auth_method: str
    sends_iss: bool  # RFC 9207


def json_object(body: bytes) -> dict[str, Any]:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise FetchFailed("its answer is not a JSON object")
    return document


def endpoints(outbound: GuardedClient, issuer: str) -> Endpoints:
    """Raises `FetchFailed`."""
    document = json_object(outbound.get(issuer.removesuffix("/") + _WELL_KNOWN, DOCUMENT_BYTES, redirects=_REDIRECTS))
    # Discovery §4.3. People's identities are tied to the issuer, so no host may speak for another.
    own_name = document.get("issuer")
    if not isinstance(own_name, str) or own_name.removesuffix("/") != issuer.removesuffix("/"):
        raise FetchFailed("its discovery document names another issuer")

    def address(name: str) -> str | None:
        if not isinstance(url := document.get(name), str):
            return None
        try:
            outbound.check_url(url)
        except AddressRefused:
            raise AddressRefused(f"its {name} is not a plain https URL") from None
        return url

    if (jwks := address("jwks_uri")) is None:
        raise FetchFailed("its discovery document has no jwks_uri")
    methods = document.get("token_endpoint_auth_methods_supported")
    only_post = isinstance(methods, list) and "client_secret_post" in methods and "client_secret_basic" not in methods
    return Endpoints(
        own_name,
        jwks,
        address("authorization_endpoint"),
        address("token_endpoint"),
        address("userinfo_endpoint"),
        "client_secret_post" if only_post else "client_secret_basic",
        document.get("authorization_response_iss_parameter_supported") is True,
    )


def keys(outbound: GuardedClient, jwks_uri: str) -> list[dict[str, Any]]:
    """The public halves of the asymmetric signing keys. Raises `FetchFailed`."""
    listed = json_object(outbound.get(jwks_uri, DOCUMENT_BYTES, redirects=_REDIRECTS)).get("keys")
    if not isinstance(listed, list):
        raise FetchFailed("its jwks_uri holds no key set")
    usable = [
        {name: key[name] for name in _PUBLIC_PARTS if isinstance(key.get(name), str) and len(key[name]) <= 1400}
        for key in listed
        if isinstance(key, dict) and key.get("kty") in ("RSA", "EC", "OKP") and key.get("use", "sig") == "sig"
    ]
    if not usable:
        raise NoSigningKey("it publishes no signing key")
    return usable[:MOST_KEYS]


def confirm_issuer(outbound: GuardedClient, entered: str) -> Endpoints:
    """For an issuer that an admin has just typed or pasted. Raises `Invalid`."""
    issuer = entered.removesuffix(_WELL_KNOWN)
    if "?" in issuer:
        raise Invalid("An issuer has no query. Give the `issuer` of the provider's discovery document.")
    try:
        return endpoints(outbound, issuer)
    except FetchFailed as error:
        raise Invalid(f"The issuer {issuer} cannot be used: {error.message}. {advice(error)}") from None


def advice(error: FetchFailed) -> str:
    if isinstance(error, AddressRefused):
        return "The operator can allow a private or plain HTTP host with MEMHOLD_TRUSTED_HOSTS."
    return f"Check that the provider is up, and that ISSUER{_WELL_KNOWN} names this issuer."
