"""A browser's trip to the provider and back: to sign in, to link an account, or to test the set-up."""

import json
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Literal

from memhold.auth import callers, principals
from memhold.auth.context import Context
from memhold.auth.manage.transaction import AdminTransaction, as_provider
from memhold.auth.people import account, links, sessions
from memhold.auth.people.sessions import Browser, Session
from memhold.auth.principals import Principal
from memhold.auth.sso import discovery, identities, providers
from memhold.auth.sso.discovery import Endpoints
from memhold.auth.sso.profiles import Profile
from memhold.auth.tokens import hash_secret
from memhold.errors import Conflict, Forbidden, NotFound, Unauthenticated, Unavailable
from memhold.outbound import FetchFailed
from memhold.schemas.sign_in import CurrentPassword
from memhold.schemas.sso import SsoTestResult
from memhold.storage.accounts import browsers, groups, oauth_clients, passwords, second_factors, sso, tenants, users
from memhold.storage.accounts.sso import SsoProvider
from memhold.storage.interface import Tx
from memhold.storage.records import User

if TYPE_CHECKING:
    from memhold.auth.sso.openid import RelyingParty

FLOW_SECONDS = 900
LONGEST_DESTINATION = 4096
_START_AGAIN = "Start the sign-in again."
_FROM_ELSEWHERE = f"The answer did not come from your team's provider. {_START_AGAIN}"


@dataclass(frozen=True)
class Purpose:
    """Why a flow began. `proof` is what entitles it: the hash of a session, or the token of a link."""

    kind: Literal["sign_in", "test", "link_by_session", "link_by_token"]
    tenant_id: str
    destination: str = "/"
    proof: str = ""
    end_grants: bool = False


@dataclass(frozen=True)
class Flow:
    purpose: Purpose
    endpoints: Endpoints
    client_id: str
    redirect_uri: str
    nonce: str
    verifier: str


@dataclass(frozen=True)
class Departure:
    url: str
    issuer: str


class _RolledBack(Exception):
    pass


def to_sign_in(context: Context, team: str, destination: str, test_ticket: str = "") -> Purpose:
    """A team that does not exist gets the same answer as one without a provider."""
    with context.store.accounts.read() as tx:
        tenant = (tenants.named(tx, team) if team.isprintable() else None) if team else tenants.only(tx)
        if tenant is None or sso.provider(tx, tenant.id) is None:
            raise NotFound("No team of that name has company sign-in. Check the name, or use your password.")
    callers.require_active(tenant)
    if test_ticket:
        providers.require_test_ticket(context, tenant.id, test_ticket)
        return Purpose("test", tenant.id)
    return Purpose("sign_in", tenant.id, destination if len(destination) <= LONGEST_DESTINATION else "/")


def to_link_own(context: Context, person: Principal, request: CurrentPassword) -> Purpose:
    """Someone who has a password must type it: a browser left signed in is not enough to take an account over."""
    with context.store.accounts.read() as tx:
        has_password = passwords.get(tx, sessions.user_of(person).id) is not None
    if has_password:
        account.confirm(context, person, request)
    return Purpose("link_by_session", person.tenant.id, "/account/company", person.session_hash or "")


def to_accept_link(context: Context, token: str, end_grants: bool) -> Purpose:
    """An invitation or a reset link may be used for a company account in place of a password."""
    with context.store.accounts.read() as tx:
        return Purpose("link_by_token", _holder_of_link(context, tx, token).tenant_id, "/", token, end_grants)


def begin(context: Context, browser: Browser, purpose: Purpose) -> Departure:
    """The provider's endpoints are fetched each time, so one that is down gets a page of ours."""
    with context.store.accounts.read() as tx:
        provider = providers.required_provider(tx, purpose.tenant_id)
        redirect_uri = providers.redirect_uri(context, tx, provider)
    try:
        endpoints = providers.sign_in_endpoints(discovery.endpoints(context.outbound, provider.issuer))
    except FetchFailed as error:
        raise _provider_down(error) from None
    state, nonce, verifier = (secrets.token_urlsafe(32) for _ in range(3))
    flow = Flow(purpose, replace(endpoints, issuer=provider.issuer), provider.client_id, redirect_uri, nonce, verifier)
    url = _relying_party(context, provider, flow).authorization_url(state, nonce, verifier)
    key, now = _flow_key(browser, state), context.clock()
    sealed = context.sealer.seal(json.dumps(asdict(flow)), f"sso-flow {key}")
    with context.store.accounts.write(lazy=True) as tx:
        stored = sso.StoredFlow(key, purpose.tenant_id, sealed, now + FLOW_SECONDS)
        sso.start_flow(tx, stored, now, context.account_limits.company_sign_ins)
    return Departure(url, provider.issuer)


def resume(context: Context, browser: Browser, answer: Mapping[str, str], team: str | None) -> Flow:
    """The flow that the provider's `answer` belongs to. It works once, and only in the browser that began it.

    `team` is the name at the end of the address that the answer came to, if there is one.
    """
    key, code, now = _flow_key(browser, answer.get("state", "")), answer.get("code", ""), context.clock()
    with context.store.accounts.write(lazy=True) as tx:
        sealed = sso.take_flow(tx, key, now)
        is_new = not (sealed and code) or oauth_clients.spend_assertion(tx, _code_key(code), now + FLOW_SECONDS, now)
    if sealed is None or not is_new:
        raise Unauthenticated(
            f"This sign-in has expired, was used already, or began in another browser. {_START_AGAIN} "
            f"Cookies must be on, and the address must be {context.public_url}."
        )
    stored = json.loads(context.sealer.unseal(sealed, f"sso-flow {key}"))
    if stored["redirect_uri"] != providers.callback_url(context, team):
        raise Unauthenticated(_FROM_ELSEWHERE)
    return Flow(**stored | {"purpose": Purpose(**stored["purpose"]), "endpoints": Endpoints(**stored["endpoints"])})


def finish(context: Context, browser: Browser, flow: Flow, answer: Mapping[str, str]) -> Session | SsoTestResult:
    profile = _verified_profile(context, flow, answer)
    if flow.purpose.kind == "test":
        return _rehearse(context, flow, profile)
    try:
        with context.store.accounts.write() as tx:
            admin, provider = _transaction(context, tx, flow)
            before = _rights(admin, provider, profile)
            user = _account(admin, provider, flow.purpose, profile)
            sso.note_tested(tx, provider.tenant_id, admin.now)
            narrowed = before is not None and before != _rights(admin, provider, profile)
            # A suspension that came with a merge must be committed, so it is refused after this block.
            session = None if user.suspended_by else _start_session(admin, user, browser)
        if narrowed or flow.purpose.kind != "sign_in":
            context.store.accounts.await_copy()
        if session is None:
            raise callers.suspended(user)
    except (Forbidden, Conflict) as refusal:
        with context.store.accounts.write() as tx:
            _transaction(context, tx, flow)[0].record(
                "sso.refuse", profile.email or profile.subject, subject=profile.subject, reason=refusal.message
            )
        raise
    return session


def _verified_profile(context: Context, flow: Flow, answer: Mapping[str, str]) -> Profile:
    from memhold.auth.sso.openid import ProviderRefused

    with context.store.accounts.read() as tx:
        provider = _unchanged_provider(tx, flow)
    # RFC 9207 §2.4: a code from another provider must not be sent to this one.
    if answer.get("iss", None if flow.endpoints.sends_iss else provider.issuer) != provider.issuer:
        raise Unauthenticated(_FROM_ELSEWHERE)
    if "error" in answer or not answer.get("code"):
        raise ProviderRefused(answer.get("error"))
    try:
        profile = _relying_party(context, provider, flow).profile_for(answer["code"], flow.nonce, flow.verifier)
    except FetchFailed as error:
        raise _provider_down(error) from None
    # Providers leave the claim out for someone who is in no group.
    return replace(profile, groups=profile.groups or [])


def _account(admin: AdminTransaction, provider: SsoProvider, purpose: Purpose, profile: Profile) -> User:
    if purpose.kind in ("sign_in", "test"):
        return identities.admit(admin, provider, profile)
    if purpose.kind == "link_by_token":
        owner = _holder_of_link(admin.context, admin.tx, purpose.proof)
    elif person := callers.person_in_session(admin.tx, purpose.proof, admin.now):
        owner = sessions.user_of(person)
    else:
        raise Unauthenticated(callers.SESSION_ENDED)
    user = identities.link(admin, provider, profile, owner)
    browsers.end_sessions(admin.tx, user.id)
    if purpose.kind == "link_by_token":
        # As when the link sets a password: someone else may know the old one, or have used the account.
        passwords.delete(admin.tx, user.id)
        ended = account.end_all_access(admin, user) if purpose.end_grants else 0
        admin.record("sso.accept", user.name, grants_ended=ended)
    return user


def _holder_of_link(context: Context, tx: Tx, token: str) -> User:
    user = sessions.user_of(links.open_link(context, tx, token)[1])
    if second_factors.is_on(tx, user.id):
        raise Forbidden(
            "This account has two-step sign-in, which a link does not replace. Sign in and link your company account "
            "under My account, or ask the operator for a link made with --clear-totp."
        )
    return user


def _start_session(admin: AdminTransaction, user: User, browser: Browser) -> Session:
    person = callers.load_person(admin.tx, user.id)
    principals.record(admin.tx, person, admin.now, user.tenant_id, "user.sign_in", user.name, company_account=True)
    return sessions.start(admin.tx, user.id, browser, admin.now, company=True)


def _rights(admin: AdminTransaction, provider: SsoProvider, profile: Profile) -> tuple[User, set[str]] | None:
    """What a sign-in may take away from someone who is known already."""
    known = sso.identity(admin.tx, admin.tenant.id, provider.issuer, profile.subject)
    return (admin.user_with_id(known.user_id), set(groups.of_member(admin.tx, known.user_id))) if known else None


def _rehearse(context: Context, flow: Flow, profile: Profile) -> SsoTestResult:
    """Does all that a sign-in would, and undoes it."""
    with suppress(_RolledBack), context.store.accounts.write(lazy=True) as tx:
        admin, provider = _transaction(context, tx, flow)
        result = SsoTestResult(
            team=admin.tenant.name,
            issuer=provider.issuer,
            subject=profile.subject,
            email=profile.email,
            email_verified=profile.email_verified,
            provider_groups=[name for name in profile.groups or () if name.isprintable()],
        )
        existing = {user.id for user in users.of_tenant(tx, admin.tenant.id)}
        try:
            user = identities.admit(admin, provider, profile)
            callers.load_person(tx, user.id)
        except (Forbidden, Conflict) as refusal:
            result.refusal = refusal.message
        else:
            result.username, result.role, result.is_new = user.name, user.role, user.id not in existing
            result.groups = sorted(groups.of_member(tx, user.id))
        raise _RolledBack
    with context.store.accounts.write() as tx:
        admin, _ = _transaction(context, tx, flow)
        sso.note_tested(tx, admin.tenant.id, admin.now)
        admin.record("sso.test", profile.email or profile.subject, refused=result.refusal is not None)
    return result


def _transaction(context: Context, tx: Tx, flow: Flow) -> tuple[AdminTransaction, SsoProvider]:
    provider = _unchanged_provider(tx, flow)
    return as_provider(context, tx, provider.tenant_id), provider


def _unchanged_provider(tx: Tx, flow: Flow) -> SsoProvider:
    provider = sso.provider(tx, flow.purpose.tenant_id)
    if provider is None or (provider.issuer, provider.client_id) != (flow.endpoints.issuer, flow.client_id):
        raise Unauthenticated(f"Your team's provider was changed while you were signing in. {_START_AGAIN}")
    return provider


def _relying_party(context: Context, provider: SsoProvider, flow: Flow) -> "RelyingParty":
    from memhold.auth.sso.openid import RelyingParty

    secret = providers.client_secret(context, provider)
    return RelyingParty(context, provider, flow.endpoints, flow.redirect_uri, secret)


def _flow_key(browser: Browser, state: str) -> str:
    return hash_secret(f"{browser.id} {state}")


def _code_key(code: str) -> str:
    """Each code is accepted once, across all tenants.

    By default providers share one redirect URI, and not all send `iss`. So a hostile tenant's provider can have a
    browser bring another provider's code to its own flow, and be sent that code (RFC 9700 §4.4). The code is useless
    without the other tenant's secret, and this stops it from being brought here a second time. Case, punctuation and
    the last character of a long code are ignored, since a provider may read such variants as the same code.
    """
    plain = re.sub(r"[^a-z0-9]", "", code.lower())
    return hash_secret(f"sso-code {plain[:-1] if len(plain) > 20 else plain}")


def _provider_down(error: FetchFailed) -> Unavailable:
    return Unavailable(
        f"Your company's sign-in provider is not available: {error.message}. Try again in a few minutes, or tell an "
        "admin. Browsers, clients and keys that are signed in already keep working.",
        retry_after=30,
    )
