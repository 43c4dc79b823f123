"""The authorization code grant, with PKCE (RFC 6749 §4.1, RFC 7636)."""

import re
from typing import Any

from authlib.oauth2.rfc6749 import AuthorizationCodeGrant, InvalidRequestError
from authlib.oauth2.rfc7636 import CodeChallenge

from memhold.auth.oauth.clients import Client
from memhold.auth.oauth.exchange import Exchange
from memhold.auth.tokens import hash_secret, new_secret
from memhold.clock import DAY
from memhold.storage.accounts import oauth_codes, oauth_grants
from memhold.storage.accounts.oauth_codes import Code
from memhold.storage.records import Credential

CODE_SECONDS = 300
REPLAY_NOTICED_SECONDS = DAY


class _Unspent(Code):
    code_challenge_method = "S256"

    def get_redirect_uri(self) -> str | None:
        return self.redirect_uri

    def get_scope(self) -> None:
        """The scope is the credential's."""


class S256Only(CodeChallenge):
    """RFC 9700 §2.1.1: from every client, confidential or not, and never `plain`."""

    def is_code_challenge_required(self, request: Any) -> bool:
        return True

    def validate_code_challenge(self, grant: Any, redirect_uri: str) -> None:
        given = grant.request.form
        shaped = re.fullmatch(r"[\w-]{43}", given.get("code_challenge", ""), re.ASCII)
        if not shaped or given.get("code_challenge_method") != "S256":
            raise InvalidRequestError("PKCE is required: send code_challenge, with code_challenge_method=S256.")


class CodeGrant(AuthorizationCodeGrant[Client, Credential, Any]):
    """authlib's "user" is the credential that consent made."""

    server: Exchange

    def validate_authorization_request_payload(self, redirect_uri: str) -> None:
        super().validate_authorization_request_payload(redirect_uri)
        self.server.require_our_resource()

    def generate_authorization_code(self) -> str:
        return new_secret("mha_")

    def save_authorization_code(self, code: str, request: Any) -> None:
        now, given = self.server.now, request.form
        stored = Code(
            hash_secret(code),
            request.user.id,
            request.client.id,
            given.get("redirect_uri"),
            given["code_challenge"],
            now + CODE_SECONDS,
        )
        oauth_codes.insert(self.server.tx, stored, forget_before=now - REPLAY_NOTICED_SECONDS)

    def validate_token_request(self) -> None:
        super().validate_token_request()
        self.server.require_our_resource()

    def query_authorization_code(self, code: str, client: Client) -> _Unspent | None:
        stored = oauth_codes.get(self.server.tx, hash_secret(code))
        if stored is None or stored.client_id != client.id or stored.expires_at <= self.server.now:
            return None
        return None if self._spent(stored) else _Unspent(*stored)

    def revoke_authorization_code_tokens(self, code: str, client: Client) -> None:
        """RFC 6749 §4.1.2: of two who present one code, either may be the thief."""
        stored = oauth_codes.get(self.server.tx, hash_secret(code))
        if stored and self._spent(stored):
            self.server.end_grant(stored.credential_id, "code_replayed")

    def authenticate_user(self, authorization_code: _Unspent) -> Credential:
        return self.server.usable(authorization_code.credential_id)

    def generate_token(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return self.server.first_tokens(self.request.user, self.request.client)

    def delete_authorization_code(self, authorization_code: _Unspent) -> None:
        """It stays, so that a replay is noticed. The grant that it began is what marks it as spent."""

    def _spent(self, code: Code) -> bool:
        return oauth_grants.get(self.server.tx, code.credential_id) is not None
