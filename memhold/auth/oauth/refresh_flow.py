"""The refresh grant, with rotation (RFC 9700 §4.14) and a grace window for clients that refresh in parallel."""

from dataclasses import replace
from typing import Any

from authlib.oauth2.rfc6749 import InvalidGrantError, RefreshTokenGrant

from memhold.auth.oauth import refresh_tokens, scopes
from memhold.auth.oauth.clients import Client
from memhold.auth.oauth.exchange import Exchange
from memhold.auth.oauth.refresh_tokens import RefreshToken
from memhold.storage.accounts import oauth_grants
from memhold.storage.records import Credential


class RefreshGrant(RefreshTokenGrant[Client, Credential, Any]):
    server: Exchange

    def validate_token_request(self) -> None:
        """A request that fails here has used nothing up. authlib's own check would refuse a scope that we drop."""
        exchange, client = self.server, self.authenticate_token_endpoint_client()
        exchange.require_our_resource()
        token = refresh_tokens.recognise(exchange.tx, exchange.request.required("refresh_token"))
        if token is None or token.grant.client_id != client.id:
            raise InvalidGrantError("The refresh token is not known here, or is another client's. Sign in again.")
        if token.grant.expires_at <= exchange.now:
            raise InvalidGrantError("The refresh token has expired. Sign in again.")
        if token.generation < token.grant.generation and not self._in_grace(token):
            exchange.end_grant(token.grant.credential_id, "refresh_token_reused")
            raise InvalidGrantError("The refresh token was used before, so its grant has ended. Sign in again.")
        self.request.client, self.request.refresh_token = client, token

    def authenticate_user(self, refresh_token: RefreshToken) -> Credential:
        return self.server.usable(refresh_token.grant.credential_id)

    def issue_token(self, user: Credential, refresh_token: RefreshToken) -> dict[str, Any]:
        """RFC 6749 §6: `scope` may narrow the access token, and never widens it."""
        if asked := self.request.payload.scope:
            user = scopes.narrowed(user, scopes.understood(asked, may_manage=True))
        # A late duplicate gets the newest token, so that processes which share one come together again.
        newest = max(refresh_token.generation + 1, refresh_token.grant.generation)
        return self.server.tokens(user, replace(refresh_token, generation=newest))

    def revoke_old_credential(self, refresh_token: RefreshToken) -> None:
        exchange, grant = self.server, refresh_token.grant
        # One that is ahead of the grant was made just before a restore, which the copy had not caught up with.
        if refresh_token.generation >= grant.generation:
            oauth_grants.rotate(
                exchange.tx,
                grant.credential_id,
                refresh_token.generation,
                exchange.now,
                expires_at=exchange.now + exchange.issuer.refresh_seconds,
                forget_before=exchange.now - exchange.issuer.grace_seconds,
            )
        else:
            exchange.facts.update(within_grace=True)

    def _in_grace(self, token: RefreshToken) -> bool:
        used_at = oauth_grants.rotated_at(self.server.tx, token.grant.credential_id, token.generation)
        return used_at is not None and max(self.server.now - used_at, 0) < self.server.issuer.grace_seconds
