"""The endpoints of the authorization server, without HTTP. Each call blocks, and some fetch a client's documents."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from authlib.oauth2.base import OAuth2Error

from memhold.auth.context import Context
from memhold.auth.manage.transaction import changing
from memhold.auth.oauth import assertions, clients, consent, metadata_documents, registration, signing
from memhold.auth.oauth.bearer_flow import BearerGrant, signed_assertion
from memhold.auth.oauth.clients import Client
from memhold.auth.oauth.code_flow import CODE_SECONDS, CodeGrant, S256Only
from memhold.auth.oauth.device_flow import DeviceEndpoint, DeviceGrant
from memhold.auth.oauth.exchange import Exchange, Parameters, Reply, Request, refusal
from memhold.auth.oauth.issuer import BEARER_GRANT, Issuer
from memhold.auth.oauth.refresh_flow import RefreshGrant
from memhold.auth.oauth.revocation import Revocation
from memhold.auth.people.sessions import user_of
from memhold.auth.principals import Principal
from memhold.auth.sso.signatures import Jwt
from memhold.errors import Invalid
from memhold.outbound import GuardedClient
from memhold.schemas.sign_in import ConsentChoice
from memhold.storage.interface import Tx

_NO_SUCH_CLIENT = (
    "This client is not registered here, or its registration has lapsed. "
    "Remove the server from the client, or clear its sign-in, and add it again."
)


@dataclass(frozen=True)
class Asking:
    """An authorization request that is fit to put to a person."""

    client: Client
    redirect_uri: str
    scope: str


class NotAsking(Invalid):
    """A faulty authorization request. `location`, if there is one, would tell the client; `safe` to go unasked."""

    def __init__(self, message: str, reply: Reply, redirect_uri: str | None = None) -> None:
        super().__init__(message, **reply.facts)
        self.location = reply.headers.get("Location")
        self.safe = redirect_uri is not None and clients.safe_to_redirect(redirect_uri)


@dataclass(frozen=True)
class Provider:
    context: Context
    issuer: Issuer

    @property
    def fetcher(self) -> GuardedClient:
        """Anyone can name a client's documents, so the operator's trusted hosts are no exception here."""
        return replace(self.context.outbound, trusted_hosts=())

    def register(self, body: bytes) -> Reply:
        try:
            made = registration.register(self.context, body)
        except OAuth2Error as error:
            return refusal(error)
        facts = {"outcome": "ok", "client": made["client_id"], "client_name": made["client_name"]}
        return Reply(201, made, facts=facts)

    def review(self, parameters: Parameters) -> Asking:
        try:
            request = Request(self.issuer, parameters)
            metadata_documents.bring_up_to_date(self.context, self.fetcher, request.payload.client_id or "")
        except OAuth2Error as error:
            raise NotAsking(error.description, refusal(error)) from None
        with self.context.store.accounts.read() as tx:
            grant = _consent_grant(self._exchange(tx, request))
        return Asking(grant.client, grant.redirect_uri, grant.request.scope)

    def decide(self, person: Principal, parameters: Parameters, choice: ConsentChoice | None) -> Reply:
        """The redirect to the client. No choice is a denial."""
        with changing(self.context, person, None) as admin:
            exchange = self._exchange(admin.tx, Request(self.issuer, parameters))
            grant, until = _consent_grant(exchange), admin.now + CODE_SECONDS
            user = user_of(person)
            credential = choice and consent.approve(admin, user, grant.client, grant.request.scope, choice, until)
            if credential:
                exchange.facts.update(credential=credential.id)
            return exchange.create_authorization_response(grant_user=credential, grant=grant)

    def token(self, parameters: Parameters, authorization: str, address: str) -> Reply:
        signing.ensure_key(self.context)
        return self._answer(Exchange.create_token_response, parameters, authorization, address)

    def revoke(self, parameters: Parameters, authorization: str, address: str) -> Reply:
        return self._answer(_endpoint(Revocation), parameters, authorization, address)

    def authorize_device(self, parameters: Parameters, authorization: str, address: str) -> Reply:
        return self._answer(_endpoint(DeviceEndpoint), parameters, authorization, address, beginning=True)

    def _answer(
        self,
        respond: Callable[[Exchange], Reply],
        parameters: Parameters,
        authorization: str,
        address: str,
        *,
        beginning: bool = False,
    ) -> Reply:
        """A `beginning` may come from a client not seen before, and what it stores need not outlast a power cut."""
        try:
            request = Request(self.issuer, parameters, authorization, address)
            if beginning:
                metadata_documents.bring_up_to_date(self.context, self.fetcher, request.payload.client_id or "")
            is_bearer = request.form.get("grant_type") == BEARER_GRANT
            assertion = signed_assertion(self.context, request.form) if is_bearer else None
        except OAuth2Error as error:
            return refusal(error)
        if "client_assertion" in request.form:
            assertions.fetch_keys(self.context, self.fetcher, request.form)
        # Writers take turns, which is what makes a code work once and a rotation happen once.
        with self.context.store.accounts.write(lazy=beginning) as tx:
            exchange = self._exchange(tx, request, assertion)
            reply = respond(exchange)
        for step in exchange.afterwards:
            step()
        return reply

    def _exchange(self, tx: Tx, request: Request, assertion: Jwt | None = None) -> Exchange:
        exchange = Exchange(self.context, self.issuer, tx, request, assertion)
        exchange.register_grant(CodeGrant, [S256Only()])
        exchange.register_grant(RefreshGrant)
        exchange.register_grant(DeviceGrant)
        exchange.register_grant(BearerGrant)
        return exchange


def _endpoint(kind: Any) -> Callable[[Exchange], Reply]:
    def respond(exchange: Exchange) -> Reply:
        exchange.register_endpoint(kind)
        reply: Reply = exchange.create_endpoint_response(kind.ENDPOINT_NAME)
        return reply

    return respond


def _consent_grant(exchange: Exchange) -> Any:
    try:
        return exchange.get_consent_grant()
    except OAuth2Error as error:
        message = _NO_SUCH_CLIENT if error.error == "invalid_client" else error.description
        raise NotAsking(message, exchange.handle_error_response(exchange.request, error), error.redirect_uri) from None
