"""Signing in. Whether a team or a name exists changes neither the answer, nor its time, nor the throttling."""

from memhold.auth import callers, passwords, principals
from memhold.auth.context import Context
from memhold.auth.people import sessions, throttle, totp
from memhold.auth.people.sessions import Browser, Session
from memhold.auth.people.throttle import Limit
from memhold.auth.tokens import hash_secret
from memhold.errors import Invalid, Unauthenticated
from memhold.schemas.sign_in import CompanySignIn, OneTimeCode, SignIn, SignInOptions
from memhold.storage.accounts import browsers, second_factors, sso, tenants, users
from memhold.storage.accounts import passwords as password_rows
from memhold.storage.interface import Tx

FREE_TRIES = 5
FREE_TRIES_PER_ADDRESS = 100
# From this many failures on one name, each address gets one free try at it.
UNDER_ATTACK_AT = 25


def options(context: Context) -> SignInOptions:
    """With several teams, the form is the same for all of them."""
    with context.store.accounts.read() as tx:
        if tenant := tenants.only(tx):
            return SignInOptions(ask_team=False, company=company_sign_in(tx, tenant.id))
        return SignInOptions(ask_team=True, company="optional" if sso.any_provider(tx) else "off")


def company_sign_in(tx: Tx, tenant_id: str) -> CompanySignIn:
    provider = sso.provider(tx, tenant_id)
    return "off" if provider is None else "optional" if provider.required_at is None else "required"


def with_password(context: Context, browser: Browser, request: SignIn) -> Session:
    accounts = context.store.accounts
    with accounts.write(lazy=True) as tx:
        tenant = tenants.named(tx, request.team) if request.team else tenants.only(tx)
        user = users.named(tx, tenant.id, request.username) if tenant else None
        stored = password_rows.get(tx, user.id) if user else None
        known = browsers.is_known(tx, user.id if user else "", hash_secret(browser.id))
        limits = _limits(context, tx, (request.team, request.username), browser, known)
        throttle.charge(context, tx, limits)
    if passwords.matches(stored.hash if stored else None, request.password) and user:
        with accounts.write() as tx:
            # The password may have been changed while it was being checked.
            if password_rows.get(tx, user.id) == stored:
                throttle.succeed(tx, limits)
                return _admit(tx, user.id, browser, context.clock(), complete=not second_factors.is_on(tx, user.id))
    raise Unauthenticated("Those details do not match an account. Check them and try again.")


def with_code(context: Context, browser: Browser, token: str, request: OneTimeCode) -> Session:
    """The second step. `token` is the session that the password began."""
    now = context.clock()
    with context.store.accounts.write() as tx:
        user_id = browsers.session_user(tx, hash_secret(token), now, complete=False)
        if user_id is None:
            raise Unauthenticated("That took too long. Sign in again.")
        # Whoever gets this far has the password, and so is no stranger.
        limits = [Limit(("code", user_id), FREE_TRIES)]
        throttle.charge(context, tx, limits)
        if totp.spend(tx, user_id, request.code, now):
            throttle.succeed(tx, limits)
            browsers.end_session(tx, hash_secret(token))
            return _admit(tx, user_id, browser, now, complete=True)
    raise Invalid("That code is wrong, or was used already. Wait for the next one, or use a recovery code.")


def _limits(context: Context, tx: Tx, name: tuple[str, str], browser: Browser, known: bool) -> list[Limit]:
    """No limit is on a name alone, since that would let a stranger lock its owner out."""
    if known:
        return [Limit(("browser", *name, browser.id), FREE_TRIES)]
    address, everywhere = throttle.network(browser.address), Limit(("name", *name), None)
    free = FREE_TRIES if throttle.failures(tx, everywhere, context.clock()) < UNDER_ATTACK_AT else 1
    from_address = Limit(
        ("address", address), FREE_TRIES_PER_ADDRESS, longest=context.account_limits.first_wait_seconds
    )
    return [Limit(("name at", *name, address), free), from_address, everywhere]


def _admit(tx: Tx, user_id: str, browser: Browser, now: float, *, complete: bool) -> Session:
    person = callers.load_person(tx, user_id)
    callers.require_passwords_allowed(tx, sessions.user_of(person))
    if complete:
        principals.record(tx, person, now, person.tenant.id, "user.sign_in", sessions.user_of(person).name)
    return sessions.start(tx, user_id, browser, now, complete=complete)
