"""What `memhold login` keeps, and its refreshing. Hooks import this on every prompt, so it stays light."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from memhold.client.http import Client, Response, Unreachable
from memhold.client.private_files import locked, read_record, write_record
from memhold.client.transports import Incoming, Transport, through_httpx, through_urllib
from memhold.errors import Invalid, Unauthenticated, Unavailable

CLIENT_ID = "memhold-cli"
EARLY_SECONDS = 300
REFRESH_TIMEOUT_SECONDS = 10


class Login(NamedTuple):
    url: str
    access_token: str
    refresh_token: str
    refresh_at: float
    tenant: str = ""
    user: str = ""
    agent: str = ""

    @property
    def account(self) -> str:
        return f"{self.url} {self.tenant} {self.agent}"

    @classmethod
    def of(cls, url: str, tokens: Mapping[str, Any], **who: str) -> "Login":
        life = tokens["expires_in"]
        refresh_at = time.time() + life - min(EARLY_SECONDS, life / 2)
        return cls(url, tokens["access_token"], tokens["refresh_token"], refresh_at, **who)


def every(file: Path) -> dict[str, Login]:
    """By server. The last is the one that commands use when no URL is given."""
    try:
        record = read_record(file) or {"logins": []}
        return {fields["url"]: Login(**fields) for fields in record["logins"]}
    except (KeyError, TypeError):
        raise Invalid(f"{file} is damaged. Delete it.") from None
    except OSError as error:
        raise Invalid(f"Cannot read {file}: {error.strerror}.") from None


@contextmanager
def editing(file: Path) -> Iterator[dict[str, Login]]:
    """One process at a time, so that none writes an old refresh token over a new one."""
    try:
        with locked(file.with_suffix(".lock"), time.monotonic() + 3 * REFRESH_TIMEOUT_SECONDS):
            before = every(file)
            yield (logins := dict(before))
            if list(logins.values()) != list(before.values()):
                write_record(file, {"logins": [login._asdict() for login in logins.values()]})
    except OSError as error:
        raise Invalid(f"Cannot write {file}: {error.strerror}.") from None


def post(url: str, endpoint: str, timeout: float, **fields: str) -> Response:
    body = urlencode({"client_id": CLIENT_ID, **fields}).encode()
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    # Through urllib, since a hook may be the one that refreshes a login.
    return Client(url, timeout=timeout, transport=through_urllib).send("POST", endpoint, body, headers)


def fresh(file: Path, login: Login) -> Login:
    """While the server cannot refresh it, the login comes back as it is: it may still work, and the call will tell."""
    try:
        return login if time.time() < login.refresh_at else refreshed(file, login)
    except Unavailable:
        return login


def refreshed(file: Path, stale: Login) -> Login:
    with editing(file) as logins:
        login = logins.get(stale.url)
        if login is None or login.account != stale.account:
            raise Unauthenticated(f"You have logged out of {stale.url}. Run `memhold login {stale.url}`.")
        # Another process may have done it while this one waited.
        if login.access_token != stale.access_token and time.time() < login.refresh_at:
            return login
        fields = {"grant_type": "refresh_token", "refresh_token": login.refresh_token}
        response = post(login.url, "/token", REFRESH_TIMEOUT_SECONDS, **fields)
        reply = response.fields()
        if reply.get("error") == "invalid_grant":
            raise Unauthenticated(f"Your login to {login.url} has ended. Run `memhold login {login.url}`.")
        if "access_token" not in reply:
            raise Unreachable(f"{login.url} could not refresh your login: {response.reason()}")
        logins[login.url] = Login.of(login.url, reply, tenant=login.tenant, user=login.user, agent=login.agent)
        return logins[login.url]


class LoginClient(Client):
    """Keeps its access token fresh, however long the command runs."""

    def __init__(self, file: Path, login: Login, timeout: float, transport: Transport = through_httpx) -> None:
        super().__init__(login.url, login.access_token, timeout, transport)
        self._file = file
        self._login = login

    @contextmanager
    def _open(self, method: str, path: str, body: bytes | None, headers: Mapping[str, str]) -> Iterator[Incoming]:
        self._use(fresh(self._file, self._login))
        with super()._open(method, path, body, headers) as incoming:
            if incoming.status != 401:
                yield incoming
                return
        # A refused request did nothing, so it is safe to send again.
        self._use(refreshed(self._file, self._login))
        with super()._open(method, path, body, headers) as incoming:
            yield incoming

    def _use(self, login: Login) -> None:
        self._login, self.token = login, login.access_token
