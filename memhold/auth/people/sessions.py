"""Browser sessions. Like every credential, one is looked up on each request."""

from dataclasses import dataclass, replace

from memhold.auth import principals
from memhold.auth.authentication import hash_secret, new_secret, require_active
from memhold.auth.context import Context
from memhold.auth.principals import Principal
from memhold.clock import DAY
from memhold.errors import Forbidden, Unauthenticated
from memhold.storage.accounts import browsers, tenants, users
from memhold.storage.interface import Tx
from memhold.storage.records import User

SESSION_SECONDS = 14 * DAY
SECOND_STEP_SECONDS = 600
ENDED = "Your session has ended. Sign in again."


@dataclass(frozen=True)
class Browser:
    """`id` is a random cookie that outlasts sessions."""

    id: str
    address: str


@dataclass(frozen=True)
class Session:
    """One that is not `complete` awaits a one-time code, and opens nothing."""

    token: str
    complete: bool


def start(tx: Tx, user_id: str, browser: Browser, now: float, *, complete: bool = True) -> Session:
    token = new_secret("mhs_")
    expires_at = now + (SESSION_SECONDS if complete else SECOND_STEP_SECONDS)
    browsers.start_session(tx, hash_secret(token), user_id, complete=complete, now=now, expires_at=expires_at)
    if complete:
        browsers.remember(tx, user_id, hash_secret(browser.id), now)
    return Session(token, complete)


def renew(context: Context, person: Principal, browser: Browser) -> Session:
    """For the browser in which someone has just changed their password, which ended every session."""
    with context.store.accounts.write() as tx:
        user = user_of(person)
        load_person(tx, user.id)
        return start(tx, user.id, browser, context.clock())


def person_for(context: Context, token: str) -> Principal | None:
    with context.store.accounts.read() as tx:
        return person_in(tx, hash_secret(token), context.clock())


def person_in(tx: Tx, session_hash: str, now: float) -> Principal | None:
    user_id = browsers.session_user(tx, session_hash, now, complete=True)
    return replace(load_person(tx, user_id), session_hash=session_hash) if user_id else None


def end(context: Context, token: str) -> None:
    with context.store.accounts.write() as tx:
        ended = browsers.end_session(tx, hash_secret(token))
    if ended:
        context.store.accounts.await_copy()


def load_person(tx: Tx, user_id: str) -> Principal:
    user = users.get(tx, user_id)
    tenant = tenants.get(tx, user.tenant_id) if user else None
    if user is None or tenant is None:
        raise Unauthenticated("This account was removed. Ask an admin of your team.")
    require_active(tenant)
    return principals.for_person(tx, tenant, user)


def user_of(person: Principal) -> User:
    if person.user is None or person.agent is not None:
        raise Forbidden("Only a person who is signed in with a browser may do this. Use the console.")
    return person.user
