"""Checks that need no credential."""

import time
from collections.abc import Iterator
from datetime import datetime

from memhold.client.doctor.check import Check
from memhold.client.http import Client, Response

SKEW_WARNING_SECONDS = 30
SKEW_FAILURE_SECONDS = 300


def check_server(client: Client) -> Iterator[Check]:
    """Raises `Unreachable`."""
    # The first request may have to wake a stopped machine, which would pass for skew.
    client.send("GET", "/health")
    response = client.send("GET", "/health?strict")
    yield _health(client, response)
    if stamp := response.headers.get("x-server-time"):
        yield _clock(time.time() - datetime.fromisoformat(stamp).timestamp())


def _health(client: Client, response: Response) -> Check:
    body = response.fields()
    if response.status == 200 and body.get("status") == "ok":
        return Check("health", "pass", f"{client.url} is up")
    if "reason" in body:
        return Check("health", "fail", f"the server is failing: {body['reason']}", "See docs/operations.md.")
    detail = f"{client.url}/health answered HTTP {response.status}, not as memhold does"
    return Check("health", "fail", detail, "Check MEMHOLD_URL, and the proxy in front of the server.")


def _clock(skew: float) -> Check:
    if abs(skew) < SKEW_WARNING_SECONDS:
        return Check("clock", "pass", "this machine and the server agree on the time")
    return Check(
        "clock",
        "fail" if abs(skew) > SKEW_FAILURE_SECONDS else "warn",
        f"this machine is {abs(skew):.0f} seconds {'ahead of' if skew > 0 else 'behind'} the server",
        "Turn on network time on both: expiry and one-time codes depend on it.",
    )
