"""authlib's authorization server, bound to one request and one transaction on the accounts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from authlib.oauth2.base import OAuth2Error
from authlib.oauth2.rfc6749 import (
    AuthorizationServer,
    InsecureTransportError,
    InvalidClientError,
    InvalidGrantError,
    InvalidRequestError,
    OAuth2Request,
)
from authlib.oauth2.rfc6749.requests import BasicOAuth2Payload
from authlib.oauth2.rfc6749.responses import AuthorizationResponse, OAuth2Response

from memhold.auth import callers, principals
from memhold.auth.context import Context
from memhold.auth.oauth import access_tokens, assertions, clients, refresh_tokens, scopes
from memhold.auth.oauth.clients import Client
from memhold.auth.oauth.issuer import AUTH_METHODS, Issuer
from memhold.auth.oauth.refresh_tokens import RefreshToken
from memhold.auth.principals import Principal
from memhold.auth.sso.signatures import Jwt
from memhold.errors import Forbidden
from memhold.storage.accounts import agents, credentials, oauth_clients, oauth_grants, tenants
from memhold.storage.interface import Tx
from memhold.storage.records import Credential

Parameters = Sequence[tuple[str, str]]


class InvalidTargetError(OAuth2Error):
    error = "invalid_target"


@dataclass
class Reply:
    """`facts` are for the log, and hold no secret."""

    status: int
    body: dict[str, Any]
    headers: dict[str, str] = field(default_factory=dict)
    facts: dict[str, object] = field(default_factory=dict)


class Request(OAuth2Request[Client, Any]):
    def __init__(self, issuer: Issuer, parameters: Parameters, authorization: str = "", address: str = "") -> None:
        try:
            super().__init__("POST", issuer.url, headers={"Authorization": authorization})
        except InsecureTransportError:
            raise InvalidRequestError("Sign-in needs https. The operator must set MEMHOLD_PUBLIC_URL to it.") from None
        # RFC 6749 §3.1: a parameter without a value is as if left out, and none may come twice.
        given = [(name, value) for name, value in parameters if value]
        single = [name for name, _ in given if name != "resource"]
        if len(single) != len(set(single)):
            raise InvalidRequestError("A parameter was given more than once.")
        if not all(value.isprintable() for _, value in given):
            raise InvalidRequestError("A parameter holds a control character.")
        self.payload = BasicOAuth2Payload(dict(given))
        self.resources = [value for name, value in given if name == "resource"]
        self.address = address

    @property
    def form(self) -> Mapping[str, str]:
        return self.payload.data

    def required(self, name: str) -> str:
        if name not in self.form:
            raise InvalidRequestError(f"Missing '{name}' in request.")
        return self.form[name]


class Exchange(AuthorizationServer[Client, Any, Reply]):
    """A refusal is a reply and not an exception, so what it revokes is committed. Run `afterwards` once it is."""

    defer_anonymous_errors = False

    def __init__(
        self, context: Context, issuer: Issuer, tx: Tx, request: Request, assertion: Jwt | None = None
    ) -> None:
        super().__init__()
        self.assertion = assertion  # of a JWT bearer grant; only its signature has been checked
        self.context, self.issuer, self.tx, self.request = context, issuer, tx, request
        self.now = context.clock()
        self.facts: dict[str, object] = {}
        self.afterwards: list[Callable[[], object]] = []
        self.register_client_auth_method(
            "private_key_jwt", lambda _query, asked: assertions.authenticate(tx, issuer, asked.form, self.now)
        )

    def query_client(self, client_id: str) -> Client | None:
        client = clients.find(self.tx, client_id, self.now) if client_id.isprintable() else None
        if client:
            self.facts.update(client=client.id, client_name=client.name)
        return client

    def authenticate_client(self, request: Any, methods: Sequence[str], endpoint: str = "token") -> Client:
        """Every endpoint takes every method. A 401 is what makes a client whose registration lapsed register again."""
        try:
            client = super().authenticate_client(request, AUTH_METHODS, endpoint)
        except InvalidClientError:
            description = "The client is not known here, or did not prove itself. Register it again."
            raise InvalidClientError(description, status_code=401) from None
        self.facts.update(client=client.id, client_name=client.name)
        return client

    def require_our_resource(self) -> None:
        """There is one resource, so a request that names none means that one."""
        if not all(map(self.issuer.is_resource, self.request.resources)):
            raise InvalidTargetError(f"This server's resource is {self.issuer.resource}. Give the client that URL.")

    def holder(self, credential_id: str) -> Principal | None:
        """Who a credential acts as, while it lasts."""
        credential = credentials.get(self.tx, credential_id)
        if credential is None or not credential.active(self.now):
            return None
        tenant, agent = tenants.get(self.tx, credential.tenant_id), agents.get(self.tx, credential.agent_id)
        if tenant is None or agent is None:
            return None
        self.facts.update(tenant=tenant.name, agent=agent.name, credential=credential.id)
        return principals.for_agent(self.tx, tenant, agent, credential)

    def usable(self, credential_id: str) -> Credential:
        holder = self.holder(credential_id)
        if holder is None or holder.credential is None:
            raise InvalidGrantError("The grant was revoked or has expired. Sign in again.")
        if holder.tenant.suspended:
            # Not `invalid_grant`, on which a client throws its tokens away: a suspension may end.
            raise Forbidden("The team is suspended. Ask the operator.")
        if holder.user and holder.user.suspended_by:
            raise callers.suspended(holder.user)
        if holder.user and callers.needs_fresh_sign_in(self.tx, holder.user, self.now):
            raise InvalidGrantError("The team requires a fresh company sign-in. Sign in again.")
        return holder.credential

    def end_grant(self, credential_id: str, reason: str) -> None:
        if holder := self.holder(credential_id):
            credentials.revoke(self.tx, credential_id, self.now)
            principals.record(self.tx, holder, self.now, holder.tenant.id, "oauth.revoke", credential_id, reason=reason)
            self.facts.update(revoked=reason)
            self.afterwards.append(self.context.store.accounts.await_copy)

    def first_tokens(self, credential: Credential, client: Client) -> dict[str, Any]:
        oauth_grants.end_idle(self.tx, self.now)
        expires_at = self.now + self.issuer.refresh_seconds
        return self.tokens(credential, refresh_tokens.first(self.tx, credential.id, client.id, expires_at))

    def tokens(self, credential: Credential, refresh: RefreshToken) -> dict[str, Any]:
        client_id = refresh.grant.client_id
        oauth_clients.keep(self.tx, client_id, self.now + self.issuer.refresh_seconds + clients.UNUSED_SECONDS)
        return {
            "access_token": access_tokens.issue(self.tx, self.issuer, credential, client_id, self.now),
            "token_type": "Bearer",
            "expires_in": self.issuer.access_seconds,
            "refresh_token": refresh.spell(),
            "scope": scopes.of(credential),
        }

    def encode_authorization_response(self, response: AuthorizationResponse) -> OAuth2Response:
        """RFC 9207: `iss` goes on every one, errors too."""
        response.params.append(("iss", self.issuer.url))
        return super().encode_authorization_response(response)

    def handle_error_response(self, request: Any, error: OAuth2Error) -> Reply:
        self.facts.update(refusal(error).facts)
        return super().handle_error_response(request, error)

    def handle_response(self, status: int | None, body: Any, headers: list[tuple[str, str]]) -> Reply:
        return Reply(status or 200, body or {}, dict(headers), {"outcome": "ok"} | self.facts)

    def create_oauth2_request(self, request: Any) -> Request:
        return self.request

    def save_token(self, token: dict[str, Any], request: Any) -> None:
        """Making the tokens has stored all that is kept of them."""

    def send_signal(self, name: str, *args: Any, **kwargs: Any) -> None:
        """Nothing listens."""


def refusal(error: OAuth2Error) -> Reply:
    facts: dict[str, object] = {"outcome": error.error, "reason": error.description[:200]}
    return Reply(error.status_code, dict(error.get_body()), dict(error.get_headers()), facts)
