"""Checks a set-up against the provider and the CI systems themselves, for `memhold doctor`."""

import secrets
import time
from collections.abc import Iterator

from memhold.auth.context import Context
from memhold.auth.manage.transaction import viewing
from memhold.auth.principals import Actor, Operator
from memhold.auth.sealing import CannotUnseal
from memhold.auth.sso import discovery, providers
from memhold.outbound import FetchFailed
from memhold.schemas.accounts import InTenant
from memhold.schemas.sso import SsoCheck, SsoChecks
from memhold.storage.accounts import sso, tenants, trusts, users
from memhold.storage.accounts.sso import SsoProvider
from memhold.storage.records import Tenant

MOST_SECONDS = 20
_NAME = "company sign-in"
_NEW_SECRET = "Enter it again: memhold sso set --client-secret-stdin"


def run(context: Context, actor: Actor, request: InTenant) -> SsoChecks:
    """The operator gets every tenant that has something to check, unless one is named."""
    if isinstance(actor, Operator) and request.tenant is None:
        with context.store.accounts.read() as tx:
            chosen = [tenant for one in trusts.tenants_with_an_issuer(tx) if (tenant := tenants.get(tx, one))]
    else:
        with viewing(context, actor, request.tenant) as admin:
            admin.require_admin("check company sign-in")
            chosen = [admin.tenant]
    checks, deadline = [], time.monotonic() + MOST_SECONDS
    for name, check in ((one.name, found) for one in chosen for found in _of_tenant(context, one)):
        checks.append(check.model_copy(update={"detail": f"{name}: {check.detail}"}))
        if time.monotonic() > deadline:
            fix = "Check one tenant at a time: memhold sso check --tenant NAME"
            checks.append(SsoCheck(name=_NAME, status="warn", detail="time ran out before all were checked", fix=fix))
            break
    return SsoChecks(checks=checks)


def _of_tenant(context: Context, tenant: Tenant) -> Iterator[SsoCheck]:
    with context.store.accounts.read() as tx:
        provider, linked = sso.provider(tx, tenant.id), sso.linked_users(tx, tenant.id)
        concerns = providers.concerns(tx, provider) if provider else []
        redirect_uri = providers.redirect_uri(context, tx, provider)
        admins = {user.id for user in users.of_tenant(tx, tenant.id) if user.role == "admin" and not user.suspended_by}
        ci_issuers = sorted({trust.issuer for trust in trusts.of_tenant(tx, tenant.id)})
    if provider:
        yield _provider(context, provider, redirect_uri)
        for concern in concerns:
            yield SsoCheck(name=_NAME, status="warn", detail=concern, fix="See docs/sign-in.md.")
        if provider.required_at is not None and not admins & linked:
            detail = "company sign-in is required, and no admin has a company account linked"
            yield SsoCheck(
                name=_NAME, status="warn", detail=detail, fix="The operator can run: memhold sso set --optional"
            )
    for issuer in ci_issuers:
        try:
            discovery.keys(context.outbound, discovery.endpoints(context.outbound, issuer).jwks)
            yield SsoCheck(name="CI trust", status="pass", detail=f"{issuer} publishes its keys")
        except FetchFailed as error:
            yield _unreachable("CI trust", issuer, error)


def _provider(context: Context, provider: SsoProvider, redirect_uri: str) -> SsoCheck:
    from memhold.auth.sso.openid import ProviderRefused, RelyingParty

    try:
        secret = providers.client_secret(context, provider)
        endpoints = providers.sign_in_endpoints(discovery.endpoints(context.outbound, provider.issuer))
        discovery.keys(context.outbound, endpoints.jwks)
        # A provider checks the client before the code, so a made-up code shows whether the secret is still good.
        client = RelyingParty(context, provider, endpoints, redirect_uri, secret)
        client.exchange(secrets.token_urlsafe(32), secrets.token_urlsafe(32))
    except CannotUnseal:
        detail, fix = "the client secret was sealed under another key", f"{_NEW_SECRET}, or set MEMHOLD_SECRETS_KEY."
        return SsoCheck(name=_NAME, status="fail", detail=detail, fix=fix)
    except FetchFailed as error:
        return _unreachable(_NAME, provider.issuer, error)
    except ProviderRefused as refusal:
        if refusal.error in ("invalid_client", "unauthorized_client"):
            detail = f"{provider.issuer} refuses the client id or its secret"
            return SsoCheck(name=_NAME, status="fail", detail=detail, fix=_NEW_SECRET)
    return SsoCheck(name=_NAME, status="pass", detail=f"{provider.issuer} answers, and does not refuse the client")


def _unreachable(name: str, issuer: str, error: FetchFailed) -> SsoCheck:
    return SsoCheck(name=name, status="fail", detail=f"{issuer}: {error.message}", fix=discovery.advice(error))
