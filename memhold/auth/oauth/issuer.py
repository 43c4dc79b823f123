"""This server as an issuer and as a resource, and the documents that say so (RFC 8414 and RFC 9728)."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from memhold.auth.oauth import scopes

DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
BEARER_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
GRANT_TYPES = ("authorization_code", "refresh_token", DEVICE_GRANT, BEARER_GRANT)
SECRET_METHODS = ("client_secret_basic", "client_secret_post")
# In the order in which a request is tried against them.
AUTH_METHODS = (*SECRET_METHODS, "private_key_jwt", "none")


@dataclass(frozen=True)
class Issuer:
    url: str
    access_seconds: int
    refresh_seconds: float
    grace_seconds: int
    advertise_iss: bool

    @property
    def resource(self) -> str:
        return f"{self.url}/mcp"

    def is_resource(self, given: str) -> bool:
        """RFC 8707. Clients also send the bare origin, a final slash, the default port or capital letters."""
        try:
            parts = urlsplit(given)
        except ValueError:
            return False
        netloc = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
        plain = parts.path in ("", "/", "/mcp", "/mcp/") and not set(given) & set("?#")
        return plain and f"{parts.scheme}://{netloc}" == self.url

    def challenge(self, *, token_refused: bool) -> str:
        """Asks for every everyday scope at once, since clients fail at asking for more later."""
        error = 'error="invalid_token", ' if token_refused else ""
        metadata = f"{self.url}/.well-known/oauth-protected-resource/mcp"
        return f'Bearer {error}resource_metadata="{metadata}", scope="{" ".join(scopes.EVERYDAY)}"'

    def resource_metadata(self) -> dict[str, Any]:
        return {
            "resource": self.resource,
            "resource_name": "memhold",
            "authorization_servers": [self.url],
            "scopes_supported": scopes.EVERYDAY,
            "bearer_methods_supported": ["header"],
        }

    def metadata(self) -> dict[str, Any]:
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "registration_endpoint": f"{self.url}/register",
            "revocation_endpoint": f"{self.url}/revoke",
            "device_authorization_endpoint": f"{self.url}/device_authorization",
            "jwks_uri": f"{self.url}/.well-known/jwks.json",
            "scopes_supported": [*scopes.EVERYDAY, "offline_access"],
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "authorization_grant_profiles_supported": ["urn:ietf:params:oauth:grant-profile:id-jag"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": AUTH_METHODS,
            "token_endpoint_auth_signing_alg_values_supported": ["RS256"],
            "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
            "revocation_endpoint_auth_signing_alg_values_supported": ["RS256"],
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": self.advertise_iss,
        }
