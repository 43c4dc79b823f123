"""Browser sessions. Like every credential, one is looked up on each request."""

from dataclasses import dataclass

from memhold.auth.callers import load_person, person_in_session
from memhold.auth.context import Context
from memhold.auth.principals import Principal
from memhold.auth.tokens import hash_secret, new_secret
from memhold.clock import DAY
from memhold.errors import Forbidden
from memhold.storage.accounts import browsers
from memhold.storage.interface import Tx
from memhold.storage.records import User

SESSION_SECONDS = 14 * DAY
SECOND_STEP_SECONDS = 600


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


def start(
    tx: Tx, user_id: str, browser: Browser, now: float, *, complete: bool = True, company: bool = False
) -> Session:
    token = new_secret("mhs_")
    expires_at = now + (SESSION_SECONDS if complete else SECOND_STEP_SECONDS)
    browsers.start_session(
        tx, hash_secret(token), user_id, complete=complete, company=company, now=now, expires_at=expires_at
    )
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
        return person_in_session(tx, hash_secret(token), context.clock())


def end(context: Context, token: str) -> None:
    with context.store.accounts.write() as tx:
        ended = browsers.end_session(tx, hash_secret(token))
    if ended:
        context.store.accounts.await_copy()


def user_of(person: Principal) -> User:
    if person.user is None or person.agent is not None:
        raise Forbidden("Only a person who is signed in with a browser may do this. Use the console.")
    return person.user
