"""Calls that can safely be repeated, for work that is too long to give up at the first hiccup."""

import time
from collections.abc import Callable
from typing import Any

from memhold.client.http import Client
from memhold.errors import MemholdError

PAUSES = (0.5, 1, 2, 4, 8)
RATE_LIMIT_WAITS = 20
LONGEST_WAIT = 60

# Takes a path below /api/v1 and a body.
Post = Callable[[str, dict[str, Any]], dict[str, Any]]


class Retrying:
    """A `Post` in one tenant. A server that has never answered is not waited for: its URL is probably wrong."""

    def __init__(self, client: Client, tenant: str | None, sleep: Callable[[float], None] = time.sleep) -> None:
        self._client = client
        self._tenant = tenant
        self._sleep = sleep
        self._has_answered = False

    def __call__(self, path: str, body: dict[str, Any]) -> dict[str, Any]:
        pauses, waits = iter(PAUSES), 0
        while True:
            try:
                reply = self._client.request("POST", path, {"tenant": self._tenant, **body})
            except MemholdError as error:
                if error.status == 429 and (waits := waits + 1) <= RATE_LIMIT_WAITS:
                    asked = error.facts.get("retry_after")
                    self._sleep(min(asked if isinstance(asked, int | float) else 5, LONGEST_WAIT))
                elif error.status == 503 and self._has_answered and (pause := next(pauses, None)):
                    self._sleep(pause)
                else:
                    raise
            else:
                self._has_answered = True
                return reply
