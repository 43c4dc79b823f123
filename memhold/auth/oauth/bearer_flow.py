"""The JWT bearer grant (RFC 7523 §2.1): a signed assertion in place of a person's consent or a stored key.

It takes two kinds. An ID-JAG (MCP's enterprise-managed authorization) comes from a tenant's provider, and stands for a
person using one client. A CI system's identity token stands for a bot. Neither gets a refresh token, so the issuer
decides again each time that an access token runs out.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from authlib.oauth2.rfc6749 import (
    BaseGrant,
    InvalidGrantError,
    InvalidRequestError,
    InvalidScopeError,
    TokenEndpointMixin,
    UnauthorizedClientError,
)
from authlib.oauth2.rfc6749.responses import OAuth2Response

from memhold.auth import callers
from memhold.auth.context import Context
from memhold.auth.manage.transaction import AdminTransaction, as_provider
from memhold.auth.oauth import access_tokens, clients, consent, issuer_keys, scopes
from memhold.auth.oauth.clients import Client
from memhold.auth.oauth.exchange import Exchange, InvalidTargetError
from memhold.auth.oauth.issuer import BEARER_GRANT
from memhold.auth.sso import identities, profiles, signatures
from memhold.auth.sso.signatures import CLOCK_SKEW_SECONDS, Jwt
from memhold.auth.tokens import hash_secret
from memhold.clock import DAY
from memhold.errors import Conflict, Forbidden, Unauthenticated
from memhold.storage.accounts import credentials, oauth_clients, sso, trusts
from memhold.storage.accounts.sso import SsoProvider
from memhold.storage.accounts.trusts import CiTrust
from memhold.storage.interface import Tx
from memhold.storage.records import Credential, new_id

ID_JAG = "oauth-id-jag+jwt"
LONGEST_ID_JAG_SECONDS = 3600
LONGEST_CI_TOKEN_SECONDS = DAY  # GitLab's last as long as their job may
_UNTRUSTED = "No team here trusts this assertion's issuer for this audience."


def signed_assertion(context: Context, form: Mapping[str, str]) -> Jwt:
    """The form's assertion, if it is signed by an issuer that some tenant trusts. May call that issuer."""
    if "assertion" not in form:
        raise InvalidRequestError("Missing 'assertion' in request.")
    token = signatures.parse(form["assertion"])
    if token is None or not _is_line(issuer := token.claims.get("iss")):
        raise InvalidGrantError("The assertion is not a JWT with an issuer.")
    with context.store.accounts.read() as tx:
        if not (_providers(tx, token) if token.kind == ID_JAG else _trusts(tx, token)):
            raise InvalidGrantError(_UNTRUSTED)
    if not issuer_keys.verifies(context, str(issuer), token):
        raise InvalidGrantError("The assertion is not signed by any of its issuer's keys.")
    return token


class BearerGrant(BaseGrant[Client, Any], TokenEndpointMixin[Client, Any]):
    GRANT_TYPE = BEARER_GRANT
    server: Exchange

    def validate_token_request(self) -> None:
        exchange, token = self.server, self.server.assertion
        if token is None:
            raise InvalidRequestError("Missing 'assertion' in request.")
        exchange.require_our_resource()
        asked = scopes.understood(exchange.request.form.get("scope"), may_manage=False)
        if token.kind == ID_JAG:
            client = self.authenticate_token_endpoint_client()
            allowed = _allowed_scope(token)
            credential, self._client_id = _for_person(exchange, token, client), client.id
            self._credential = scopes.narrowed(scopes.narrowed(credential, allowed), asked)
        else:
            self._credential, self._client_id = scopes.narrowed(_for_bot(exchange, token), asked), clients.COMMAND_LINE

    def create_token_response(self) -> OAuth2Response:
        exchange, credential = self.server, self._credential
        exchange.holder(credential.id)  # names the tenant and the agent in the log
        tokens = {
            "access_token": access_tokens.issue(
                exchange.tx, exchange.issuer, credential, self._client_id, exchange.now
            ),
            "token_type": "Bearer",
            "expires_in": exchange.issuer.access_seconds,
            "scope": scopes.of(credential),
        }
        return OAuth2Response(200, tokens, self.TOKEN_RESPONSE_HEADER)


def _for_person(exchange: Exchange, token: Jwt, client: Client) -> Credential:
    """The processing rules of MCP's enterprise-managed authorization, §5.1."""
    claims, url = token.claims, exchange.issuer.url
    if client.secret_hash is None and exchange.request.auth_method != "private_key_jwt":
        raise UnauthorizedClientError("An ID-JAG needs a client with a secret or a private key.")
    if _audience(token) not in (url, f"{url}/"):
        raise InvalidGrantError(f"The assertion's audience is not {url} alone.")
    if claims.get("client_id") != client.id:
        raise InvalidGrantError("The assertion was issued to another client.")
    resources = claims.get("resource", exchange.issuer.resource)
    if not any(
        exchange.issuer.is_resource(str(one)) for one in (resources if isinstance(resources, list) else [resources])
    ):
        raise InvalidTargetError(f"The assertion's resource is not {exchange.issuer.resource}.")
    if not profiles.text_claim(claims, "jti") or not profiles.text_claim(claims, "sub") or "iat" not in claims:
        raise InvalidGrantError("The assertion needs `sub`, `jti` and `iat`.")
    provider = _provider_for(exchange.tx, token)
    admin = as_provider(exchange.context, exchange.tx, provider.tenant_id)
    _spend(exchange, token, LONGEST_ID_JAG_SECONDS)
    profile = profiles.read(provider, claims)
    try:
        user = identities.admit(admin, provider, profile)
        if user.suspended_by:
            raise callers.suspended(user)
        holder = f"{user.id} {client.id}"
        credential = _standing(admin, holder) or _new(admin, consent.agent_for(admin, user, client).id, client.name)
    except (Forbidden, Conflict, Unauthenticated) as refusal:
        admin.record("sso.refuse", profile.email or profile.subject, client=client.id, reason=refusal.message)
        # RFC 6749 §5.2 allows only plain ASCII here.
        raise InvalidGrantError(
            refusal.message.encode("ascii", "replace").decode().replace("\\", "").replace('"', "")
        ) from None
    oauth_clients.keep(exchange.tx, client.id, exchange.now + exchange.issuer.refresh_seconds + clients.UNUSED_SECONDS)
    return _extended(exchange, admin, holder, credential, user=user.name, client=client.id)


def _for_bot(exchange: Exchange, token: Jwt) -> Credential:
    matching = [trust for trust in _trusts(exchange.tx, token) if _claims_match(trust, token)]
    if not matching:
        exchange.facts.update(subject=profiles.text_claim(token.claims, "sub"))
        raise InvalidGrantError("The token's claims match no trust. An admin can compare them with: memhold trust list")
    if len({trust.agent_id for trust in matching}) > 1:
        raise InvalidGrantError("The token matches the trusts of several bots. Give each bot an audience of its own.")
    trust = min(matching, key=lambda one: one.read_only)
    admin = as_provider(exchange.context, exchange.tx, trust.tenant_id)
    _spend(exchange, token, LONGEST_CI_TOKEN_SECONDS)
    credential = _standing(admin, trust.id) or _new(admin, trust.agent_id, f"CI trust {trust.id}", trust.read_only)
    return _extended(
        exchange, admin, trust.id, credential, trust=trust.id, subject=profiles.text_claim(token.claims, "sub")
    )


def _providers(tx: Tx, token: Jwt) -> list[SsoProvider]:
    return [provider for provider in sso.providers_at(tx, token.claims["iss"]) if provider.options.id_jag]


def _provider_for(tx: Tx, token: Jwt) -> SsoProvider:
    """Any admin can enter any issuer, so where tenants share one, only what the issuer has vouched for decides."""
    every = sso.providers_at(tx, token.claims["iss"])
    knowing = [one for one in every if sso.identity(tx, one.tenant_id, one.issuer, token.claims["sub"])]
    candidates = knowing or [one for one in every if one.tested_at is not None] or every
    if len(candidates) > 1:
        raise InvalidGrantError("Several teams use this provider, and the person is not in exactly one of them.")
    if not candidates or not candidates[0].options.id_jag:
        raise InvalidGrantError(_UNTRUSTED)
    return candidates[0]


def _trusts(tx: Tx, token: Jwt) -> list[CiTrust]:
    audience = _audience(token)
    # RFC 8725 §3.11: a token that is typed as something else, such as an access token, is not an identity token.
    return trusts.for_audience(tx, token.claims["iss"], audience) if audience and token.kind == "jwt" else []


def _audience(token: Jwt) -> str | None:
    """None unless there is exactly one: another recipient could otherwise present the same token here."""
    named = token.claims.get("aud")
    audience = named[0] if isinstance(named, list) and len(named) == 1 else named
    return audience if _is_line(audience) else None


def _is_line(value: object) -> bool:
    return isinstance(value, str) and value.isprintable()


def _claims_match(trust: CiTrust, token: Jwt) -> bool:
    """Numbers and booleans are compared as JSON spells them."""
    found = {name: token.claims.get(name) for name in trust.claims}
    spelled = {name: json.dumps(value) if isinstance(value, int) else value for name, value in found.items()}
    return spelled == trust.claims


def _allowed_scope(token: Jwt) -> str:
    """The provider's policy is the ceiling. Without a `scope` claim it sets none."""
    if "scope" not in token.claims:
        return " ".join(scopes.EVERYDAY)
    named = token.claims["scope"]
    words = " ".join(map(str, named if isinstance(named, list) else [named])).split()
    if not set(words) & set(scopes.EVERYDAY):
        raise InvalidScopeError(f"The assertion grants neither of this server's scopes: {' '.join(scopes.EVERYDAY)}.")
    return scopes.understood(" ".join(words), may_manage=False)


def _spend(exchange: Exchange, token: Jwt, longest_life: float) -> None:
    """RFC 7523 §3: an assertion works once, within its times."""
    claims, now = token.claims, exchange.now
    ends, starts = claims.get("exp"), [claims.get(name, 0) for name in ("nbf", "iat")]
    if (
        not isinstance(ends, int | float)
        or not now - CLOCK_SKEW_SECONDS < ends <= now + longest_life + CLOCK_SKEW_SECONDS
    ):
        raise InvalidGrantError(f"The assertion has expired, or lasts longer than {longest_life:.0f} seconds.")
    if not all(isinstance(start, int | float) and start <= now + CLOCK_SKEW_SECONDS for start in starts):
        raise InvalidGrantError("The assertion is not valid yet. Check the clocks.")
    # Without a `jti`, the signed part names it. The signature would not do: it can be spelled in several ways.
    name = profiles.text_claim(claims, "jti") or token.text.rpartition(".")[0]
    key = hash_secret(json.dumps(["assertion", claims["iss"], name]))
    if not oauth_clients.spend_assertion(exchange.tx, key, ends + CLOCK_SKEW_SECONDS, now):
        raise InvalidGrantError("The assertion was used before. Get a new one.")


def _standing(admin: AdminTransaction, holder: str) -> Credential | None:
    credential_id = trusts.credential_of(admin.tx, holder)
    credential = credentials.get(admin.tx, credential_id) if credential_id else None
    return credential if credential and credential.revoked_at is None else None


def _new(admin: AdminTransaction, agent_id: str, label: str, read_only: bool = False) -> Credential:
    credential = Credential(new_id("k"), admin.tenant.id, agent_id, "oauth", label, read_only, False, None, admin.now)
    credentials.insert(admin.tx, credential)
    return credential


def _extended(
    exchange: Exchange, admin: AdminTransaction, holder: str, credential: Credential, **detail: object
) -> Credential:
    """The credential lasts as long as the newest access token that names it."""
    expires_at = exchange.now + exchange.issuer.access_seconds
    trusts.put_credential(admin.tx, holder, credential.id, expires_at)
    admin.record("oauth.assertion", credential.id, **detail)
    return replace(credential, expires_at=expires_at)
