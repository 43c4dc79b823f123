"""Logging in with the device grant (RFC 8628), and logging out."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from memhold.client import config, saved_login
from memhold.client.http import Client, Unreachable
from memhold.client.saved_login import Login, post
from memhold.errors import Forbidden, Unauthenticated

TIMEOUT_SECONDS = 30
SCOPE = "memory:read memory:write manage"
_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_SLOW_DOWN_SECONDS = 5


def log_in(url: str, show: Callable[[str, str], None]) -> Login:
    """`show` gets the link and the code to put before the person. An earlier login to this server is revoked."""
    # A damaged file should stop this before the person has approved, not after.
    saved_login.every(config.logins_file())
    response = post(url, "/device_authorization", TIMEOUT_SECONDS, scope=SCOPE)
    if "device_code" not in (offer := response.fields()):
        raise Unreachable(f"{url} offers no login: {response.reason()} Check the URL.")
    show(offer["verification_uri_complete"], offer["user_code"])
    tokens = _wait_for_approval(url, offer)
    who = Client(url, tokens["access_token"], TIMEOUT_SECONDS).request("GET", "/whoami")
    login = Login.of(url, tokens, tenant=who["tenant"], user=who["user"], agent=who["agent"])
    with saved_login.editing(config.logins_file()) as logins:
        earlier = logins.pop(url, None)
        logins[url] = login
    if earlier:
        with suppress(Unreachable):
            _revoke(earlier)
    return login


def log_out(login: Login, *, revoke: bool = True) -> None:
    """The login is kept if the server cannot be told, since it could then never be revoked from here."""
    if revoke:
        try:
            _revoke(login)
        except Unreachable as error:
            raise Unreachable(f"{error.message} You are still logged in: try again, or pass --forget.") from error
    with saved_login.editing(config.logins_file()) as logins:
        logins.pop(login.url, None)


def _revoke(login: Login) -> None:
    response = post(login.url, "/revoke", TIMEOUT_SECONDS, token=login.refresh_token)
    if response.status != 200:
        raise Unreachable(f"{login.url} did not revoke the login: {response.reason()}")


def _wait_for_approval(url: str, offer: dict[str, Any]) -> dict[str, Any]:
    interval, deadline = offer["interval"], time.monotonic() + offer["expires_in"]
    while time.monotonic() < deadline:
        time.sleep(interval)
        try:
            response = post(url, "/token", TIMEOUT_SECONDS, grant_type=_DEVICE_GRANT, device_code=offer["device_code"])
        except Unreachable:
            # The code outlasts a restart of the server.
            continue
        match (reply := response.fields()).get("error"):
            case None if "access_token" in reply:
                return reply
            case "access_denied":
                raise Forbidden("The login was cancelled in the browser. Run `memhold login` to try again.")
            case "expired_token":
                break
            case "slow_down":
                interval += _SLOW_DOWN_SECONDS
            case error if error != "authorization_pending" and response.status < 429:
                raise Unauthenticated(f"The login failed: {response.reason()}")
    raise Unauthenticated("The code expired before it was approved. Run `memhold login` to try again.")
