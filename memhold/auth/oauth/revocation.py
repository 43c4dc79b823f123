"""Token revocation (RFC 7009). Either kind of token ends its whole grant."""

from dataclasses import dataclass
from typing import Any

from authlib.oauth2.rfc7009 import RevocationEndpoint

from memhold.auth.oauth import access_tokens, refresh_tokens
from memhold.auth.oauth.clients import Client
from memhold.auth.oauth.exchange import Exchange
from memhold.errors import Unauthenticated


@dataclass(frozen=True)
class _Presented:
    credential_id: str
    client_id: str

    def check_client(self, client: Client) -> bool:
        return client.id == self.client_id


class Revocation(RevocationEndpoint[Client, Any, Any]):
    server: Exchange

    def query_token(self, token_string: str, token_type_hint: str) -> _Presented | None:
        exchange = self.server
        if refresh := refresh_tokens.recognise(exchange.tx, token_string):
            return _Presented(refresh.grant.credential_id, refresh.grant.client_id)
        try:
            claims = access_tokens.verified_claims(exchange.tx, exchange.issuer, token_string, exchange.now)
        except Unauthenticated:
            return None
        return _Presented(claims["grant"], claims["client_id"])

    def revoke_token(self, token: _Presented, request: Any) -> None:
        self.server.end_grant(token.credential_id, "client_asked")
