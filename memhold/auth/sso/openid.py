"""This server as an OpenID Connect client (Core §3.1): the request, the code's exchange and the ID token's checks.

authlib writes the messages and checks the claims. Its own HTTP clients are not used, so that every call is guarded.
It is slow to import, so import this when it is needed.
"""

import re
from dataclasses import dataclass
from typing import Any

from authlib.oauth2.auth import ClientAuth
from authlib.oauth2.rfc6749.parameters import prepare_grant_uri, prepare_token_request
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc.errors import JoseError

from memhold.auth.context import Context
from memhold.auth.sso import discovery, profiles, signatures
from memhold.auth.sso.discovery import Endpoints
from memhold.auth.sso.profiles import Profile
from memhold.errors import Unauthenticated
from memhold.outbound import FetchFailed
from memhold.storage.accounts.sso import SsoProvider

SCOPES = ("openid", "email", "profile")
_ADVICE = {
    "invalid_client": "An admin should check the client id and secret, which may have expired.",
    "access_denied": "You cancelled, or your company account may not use memhold.",
    "invalid_scope": "An admin should check the extra scopes.",
}


class ProviderRefused(Unauthenticated):
    """The provider answered with an OAuth error. Only its code is shown, since anyone can make up the description."""

    def __init__(self, error: object) -> None:
        self.error = error if isinstance(error, str) and re.fullmatch(r"[a-z_]{1,40}", error) else "unknown_error"
        advice = _ADVICE.get(self.error, "Try again, or ask an admin.")
        super().__init__(f"Your company's provider refused the sign-in ({self.error}). {advice}")


@dataclass(frozen=True)
class RelyingParty:
    """Methods that call the provider raise `FetchFailed` when it cannot be reached."""

    context: Context
    provider: SsoProvider
    endpoints: Endpoints
    redirect_uri: str
    secret: str

    def authorization_url(self, state: str, nonce: str, verifier: str) -> str:
        url: str = prepare_grant_uri(
            self.endpoints.authorization or "",
            self.provider.client_id,
            "code",
            self.redirect_uri,
            " ".join(dict.fromkeys([*SCOPES, *self.provider.options.scopes])),
            state,
            nonce=nonce,
            code_challenge=create_s256_code_challenge(verifier),
            code_challenge_method="S256",
        )
        return url

    def profile_for(self, code: str, nonce: str, verifier: str) -> Profile:
        tokens = self.exchange(code, verifier)
        claims = self._id_token_claims(tokens, nonce)
        options = self.provider.options
        lacks_groups = (options.groups or options.admin_groups) and options.groups_claim not in claims
        # Core §5.4: in the code flow a provider may give the address and the groups only at its UserInfo endpoint.
        if self.endpoints.userinfo and (lacks_groups or profiles.verification_flag(claims) is None):
            claims = _merged(claims, self._userinfo(self.endpoints.userinfo, tokens, claims["sub"]))
        return profiles.read(self.provider, claims)

    def exchange(self, code: str, verifier: str) -> dict[str, Any]:
        form = prepare_token_request(
            "authorization_code", redirect_uri=self.redirect_uri, code=code, code_verifier=verifier
        )
        client = ClientAuth(self.provider.client_id, self.secret, self.endpoints.auth_method)
        url, headers, body = client.prepare(
            "POST", self.endpoints.token or "", {"Content-Type": "application/x-www-form-urlencoded"}, form
        )
        response = self.context.outbound.request(
            "POST", url, headers, body.encode(), most_bytes=discovery.DOCUMENT_BYTES
        )
        if response.status not in (200, 400, 401, 403):
            raise FetchFailed(f"its token endpoint answered HTTP {response.status}")
        tokens = discovery.json_object(response.body)
        if response.status != 200 or "error" in tokens:
            raise ProviderRefused(tokens.get("error"))
        return tokens

    def _id_token_claims(self, tokens: dict[str, Any], nonce: str) -> dict[str, Any]:
        """Core §3.1.3.7. The keys are fetched for each sign-in, so a rotation or a withdrawal holds at once."""
        token = signatures.parse(tokens.get("id_token"))
        if token is None or token.kind.endswith("+jwt"):
            raise _refused("it is missing, or is another kind of token")
        if not token.signed_by(discovery.keys(self.context.outbound, self.endpoints.jwks)):
            raise _refused("it is not signed by any of the provider's keys")
        issuer = self.provider.issuer
        # Google documents both spellings.
        spellings = [issuer, issuer.removeprefix("https://")] if issuer == profiles.GOOGLE else [issuer]
        expected = {"nonce": nonce, "client_id": self.provider.client_id, "access_token": tokens.get("access_token")}
        claims = CodeIDToken(token.claims, token.header, params=expected)
        try:
            claims.validate(int(self.context.clock()), signatures.CLOCK_SKEW_SECONDS)
        except (JoseError, ValueError, TypeError) as error:
            raise _refused(
                f"its `{claim}` is wrong" if (claim := getattr(error, "claim", "")) else "it is not valid"
            ) from None
        if claims.get("iss") not in spellings:
            raise _refused("its `iss` is wrong")
        return dict(claims)

    def _userinfo(self, url: str, tokens: dict[str, Any], subject: str) -> dict[str, Any]:
        headers = {"Authorization": f"Bearer {tokens.get('access_token')}"}
        response = self.context.outbound.request("GET", url, headers, most_bytes=discovery.DOCUMENT_BYTES)
        if response.status != 200:
            raise FetchFailed(f"its UserInfo endpoint answered HTTP {response.status}")
        userinfo = discovery.json_object(response.body)
        # Core §5.3.2.
        if userinfo.get("sub") != subject:
            raise _refused("the provider's UserInfo is about someone else")
        return userinfo


def _merged(claims: dict[str, Any], userinfo: dict[str, Any]) -> dict[str, Any]:
    """The ID token wins. A verification counts only for the address that it came with."""
    if "email" in claims and claims["email"] != userinfo.get("email"):
        userinfo = {name: value for name, value in userinfo.items() if name not in ("email_verified", "xms_edov")}
    elif "email" not in claims:
        claims = {name: value for name, value in claims.items() if name not in ("email_verified", "xms_edov")}
    return userinfo | claims


def _refused(reason: str) -> Unauthenticated:
    return Unauthenticated(f"The provider's ID token was refused: {reason}. Try again, or ask an admin.")
