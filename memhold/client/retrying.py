"""Calls that can safely be repeated, for work that is too long to give up at the first hiccup."""

import threading
import time
from collections.abc import Callable
from typing import Any

from memhold.client.http import Client
from memhold.errors import MemholdError

# Together, long enough for a server to restart.
PAUSES = (0.5, 1, 2, 4, 4, 4, 8, 8, 15, 15)
RATE_LIMIT_WAITS = 20
LONGEST_WAIT = 60

# Takes a path below /api/v1 and a body.
Post = Callable[[str, dict[str, Any]], dict[str, Any]]


def tool_within_limit(client: Client, name: str, /, **arguments: Any) -> dict[str, Any]:
    """Waits out the rate limit, and nothing else. A call over the limit was not run, so any tool may be sent again."""
    for _ in range(RATE_LIMIT_WAITS):
        try:
            return client.tool(name, **arguments).result
        except MemholdError as error:
            if error.status != 429:
                raise
            time.sleep(_asked_wait(error))
    return client.tool(name, **arguments).result


def _asked_wait(error: MemholdError) -> float:
    asked = error.facts.get("retry_after")
    return min(asked if isinstance(asked, int | float) else 5, LONGEST_WAIT)


class Retrying:
    """A `Post` in one tenant. A server that has never answered is not waited for: its URL is probably wrong."""

    def __init__(self, client: Client, tenant: str | None) -> None:
        self._client = client
        self._tenant = tenant
        self._given_up = threading.Event()
        self._has_answered = False

    def give_up(self) -> None:
        """A call that another thread is making is not tried again."""
        self._given_up.set()

    def __call__(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        pauses, waits = iter(PAUSES), 0
        while True:
            try:
                reply = self._client.request("POST", path, {"tenant": self._tenant, **body})
            except MemholdError as error:
                pause = None
                if error.status == 429 and (waits := waits + 1) <= RATE_LIMIT_WAITS:
                    pause = _asked_wait(error)
                elif error.status == 503 and self._has_answered:
                    pause = next(pauses, None)
                if pause is None or self._given_up.wait(pause):
                    raise
            else:
                self._has_answered = True
                return reply
