"""Where a client sends its calls, and as whom."""

from dataclasses import dataclass, field, replace
from typing import Any

from memhold.client import config, saved_login
from memhold.client.config import Target
from memhold.client.http import Client
from memhold.client.transports import proxy_for
from memhold.errors import Invalid, Unauthenticated
from memhold.schemas.end_users import SEPARATOR, digest_of


@dataclass
class Credential:
    """A key, which never changes, or a saved login or a CI job's identity, whose token is renewed."""

    target: Target = field(repr=False)

    @property
    def renewable(self) -> bool:
        return self.target.login is not None or self.target.source == config.CI_IDENTITY

    def token(self, *, refused: bool = False) -> str:
        """May block while it renews. `refused` says that the server turned the last one down."""
        if login := self.target.login:
            login = (saved_login.refreshed if refused else saved_login.fresh)(config.logins_file(), login)
            self.target = self.target._replace(token=login.access_token, login=login)
        elif self.renewable:
            self.target = config.find_target(self.target.url)
        return str(self.target.token)


@dataclass(frozen=True)
class Connection:
    url: str
    credential: Credential
    timeout: float
    retries: int
    end_user_digest: str | None = None

    @classmethod
    def find(cls, url: str | None, token: str | None, timeout: float, retries: int) -> "Connection":
        # An unset variable passed as "" must not fall back on some other credential of this machine.
        if (url is not None and not url.strip()) or (token is not None and not token.strip()):
            raise Invalid("`url` or `token` is empty. Give a value, or leave the argument out.")
        if retries < 0 or timeout <= 0:
            raise Invalid("`timeout` should be above zero, and `retries` zero or more.")
        target = config.find_target(url, token)
        if target.token is None:
            raise Unauthenticated(
                f"No credential for {target.url}. Pass `token`, set MEMHOLD_TOKEN, or run `memhold login URL`."
            )
        return cls(Client(target.url, target.token).url, Credential(target), timeout, retries)

    def for_user(self, end_user: str) -> "Connection":
        if not isinstance(end_user, str):
            raise TypeError(f"An end user's id is a string, not {type(end_user).__name__}.")
        if self.end_user_digest:
            raise Invalid("This client is confined to an end user already. Call for_user on the agent's own client.")
        return replace(self, end_user_digest=digest_of(end_user))

    def bearer(self, *, refused: bool = False) -> str:
        token = self.credential.token(refused=refused)
        return f"{token}{SEPARATOR}{self.end_user_digest}" if self.end_user_digest else token

    def transport_options(self) -> dict[str, Any]:
        try:
            # Loading the trusted certificates takes longer than a whole request to a local server.
            return {"proxy": proxy_for(self.url), "verify": self.url.startswith("https:")}
        except OSError as error:
            raise Invalid(f"{error}.") from None
