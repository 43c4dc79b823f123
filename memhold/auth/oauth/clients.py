"""A client, as authlib asks about it, and the clients that are built in."""

import hmac
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from authlib.oauth2.rfc6749 import ClientMixin

from memhold.auth.oauth import redirects, scopes
from memhold.auth.oauth.issuer import DEVICE_GRANT, SECRET_METHODS
from memhold.auth.tokens import hash_secret
from memhold.clock import DAY
from memhold.storage.accounts import oauth_clients
from memhold.storage.accounts.oauth_clients import StoredClient
from memhold.storage.interface import Tx

COMMAND_LINE = "memhold-cli"
UNUSED_SECONDS = 7 * DAY


@dataclass(frozen=True)
class Client(ClientMixin):
    """`metadata` is what `client_metadata.understood` gives."""

    id: str
    metadata: dict[str, Any]
    secret_hash: str | None = None

    @property
    def name(self) -> str:
        return str(self.metadata["client_name"])

    @property
    def publisher(self) -> str | None:
        """The host that vouches for the name and the callbacks. A registered client has only its own word."""
        return urlsplit(self.id).netloc if self.id.startswith("https://") else None

    def get_client_id(self) -> str:
        return self.id

    def get_default_redirect_uri(self) -> str | None:
        uris = self.metadata["redirect_uris"]
        return uris[0] if len(uris) == 1 else None

    def get_allowed_scope(self, scope: str | None) -> str:
        return scopes.understood(scope, may_manage=self.id == COMMAND_LINE)

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        return any(redirects.matches(registered, redirect_uri) for registered in self.metadata["redirect_uris"])

    def check_client_secret(self, client_secret: str) -> bool:
        return self.secret_hash is not None and hmac.compare_digest(hash_secret(client_secret), self.secret_hash)

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        # Clients register one way of sending a secret, and then use the other.
        return self.secret_hash is not None if method in SECRET_METHODS else method in self.metadata["auth_methods"]

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code" and self.check_grant_type("authorization_code")

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in self.metadata["grant_types"]


def _public(client_id: str, name: str, grant: str, *callbacks: str) -> tuple[str, Client]:
    metadata = {"client_name": name, "redirect_uris": callbacks, "grant_types": (grant, "refresh_token")}
    return client_id, Client(client_id, metadata | {"auth_methods": ("none",)})


# Claude's documents are not fetched: claude.ai answers some hosting providers' addresses with a bot challenge.
BUILT_IN = dict(
    [
        _public(
            "https://claude.ai/oauth/mcp-oauth-client-metadata",
            "Claude",
            "authorization_code",
            "https://claude.ai/api/mcp/auth_callback",
            "https://claude.com/api/mcp/auth_callback",
        ),
        _public(
            "https://claude.ai/oauth/claude-code-client-metadata",
            "Claude Code",
            "authorization_code",
            "http://localhost/callback",
            "http://127.0.0.1/callback",
        ),
        _public(COMMAND_LINE, "memhold CLI", DEVICE_GRANT),
    ]
)


def find(tx: Tx, client_id: str, now: float) -> Client | None:
    if client_id in BUILT_IN:
        return BUILT_IN[client_id]
    stored = oauth_clients.get(tx, client_id, now)
    return Client(stored.id, stored.metadata, stored.secret_hash) if stored else None


def store(tx: Tx, client: Client, now: float, most_unused: int) -> None:
    """Anyone can cause this. When there are too many, the oldest unused goes, so a flood shuts no newcomer out."""
    stored = StoredClient(client.id, client.metadata, client.secret_hash, now)
    oauth_clients.put(tx, stored, now + UNUSED_SECONDS, most_unused)


def safe_to_redirect(uri: str) -> bool:
    """RFC 9700 §4.11.2: anyone can register a callback, so an error goes by itself only where it can deceive nobody."""
    return redirects.is_loopback(uri) or any(client.check_redirect_uri(uri) for client in BUILT_IN.values())
