"""One call of the API, apart from how it is sent: its request, its reply or error, and whether to try it again."""

import json
import random
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, Generic, TypeVar

import httpx2
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from memhold import __version__, errors
from memhold.client.http import API, Client, Refused, Response, Unreachable
from memhold.errors import Invalid, MemholdError

R = TypeVar("R")

# A server that asks for a longer wait is not waited for. The error's `retry_after` has the time.
LONGEST_WAIT = 60
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 8
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout)
_KINDS = (
    *(errors.Invalid, errors.Unauthenticated, errors.Forbidden, errors.QuotaExceeded, errors.NotFound),
    *(errors.Conflict, errors.TooLarge, errors.RateLimited, errors.Unavailable),
)
_BY_CODE = {kind.code: kind for kind in _KINDS}
_BY_STATUS = {kind.status: kind for kind in reversed(_KINDS)}


@dataclass(frozen=True)
class Call(Generic[R]):
    """`path` is below /api/v1. A call is `repeatable` if it does no harm to send it again after it may have run."""

    path: str
    arguments: Mapping[str, Any]
    reply: Any
    repeatable: bool = True
    # The same on every attempt, so that the server answers a repeated change without making it again.
    idempotency_key: str = field(default_factory=lambda: secrets.token_urlsafe(16))

    def request(self, url: str, token: str, timeout: float) -> httpx2.Request:
        given = {name: value for name, value in self.arguments.items() if value is not None}
        try:
            body = json.dumps(given, default=to_jsonable_python, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise Invalid(f"The arguments cannot be sent as JSON: {error}.") from None
        headers = {
            "Authorization": f"Bearer {token}",
            "Content-Type": "application/json",
            "Idempotency-Key": self.idempotency_key,
            "User-Agent": f"memhold/{__version__}",
        }
        timeouts = {"timeout": httpx2.Timeout(timeout).as_dict()}
        return httpx2.Request("POST", url + API + self.path, content=body, headers=headers, extensions=timeouts)

    def result(self, url: str, response: httpx2.Response) -> R:
        """Raises the typed error for a refusal."""
        answer = Response(response.status_code, dict(response.headers), response.content)
        if answer.status != 200:
            raise _typed(Client(url).refusal(answer), answer)
        fields = answer.fields()
        try:
            reply: R = _adapter(self.reply).validate_python(
                fields.get("result") if self.path.startswith("/tools/") else fields
            )
        except ValidationError as error:
            raise MemholdError(
                f"{url} did not answer as this client expects. Check the URL, and get the server's own client "
                f"from {url}/client."
            ) from error
        return reply

    def pause_after(self, error: MemholdError, attempt: int) -> float | None:
        """Seconds until the next attempt, or None if there should be none. The first `attempt` is 0."""
        not_run = error.status == 429 or isinstance(error.__cause__, _NEVER_SENT)
        if not (not_run or (error.status == 503 and self.repeatable)):
            return None
        asked = error.facts.get("retry_after")
        if isinstance(asked, int | float):
            return asked + random.uniform(0, 0.2) if asked <= LONGEST_WAIT else None
        return min(_FIRST_PAUSE * 2.0**attempt, _LONGEST_PAUSE) * random.uniform(0.75, 1)


def ends_a_batch(error: MemholdError, done: Sequence[object]) -> bool:
    """Whether every later call would fail too. If so, the error's fact `done` gets the outcomes so far."""
    if error.status in (401, 429, 503) or isinstance(error, Unreachable):
        error.facts["done"] = done
        return True
    return False


def unreachable(url: str, cause: httpx2.RequestError) -> Unreachable:
    outcome = "Nothing was sent." if isinstance(cause, _NEVER_SENT) else "The call may or may not have run."
    return Unreachable(f"No answer from {url}: {str(cause).rstrip('.') or type(cause).__name__}. {outcome}")


@cache
def _adapter(reply: Any) -> TypeAdapter[Any]:
    return TypeAdapter(reply)


def _typed(error: MemholdError, answer: Response) -> MemholdError:
    if answer.status == 429 and not isinstance(error, Refused):  # a proxy's own limit
        error = errors.RateLimited("A proxy in front of the server is limiting calls. Try again shortly.")
    elif isinstance(error, Refused):
        code = error.code
        error = _BY_CODE.get(code, _BY_STATUS.get(error.status, MemholdError))(error.message, **error.facts)
        error.code, error.status = code, answer.status
    elif answer.status not in (502, 503, 504):  # not memhold, so trying again would not help
        error.status = answer.status
    if (seconds := _seconds(answer.headers.get("retry-after", ""))) is not None:
        error.facts["retry_after"] = seconds
    return error


def _seconds(retry_after: str) -> float | None:
    """The header holds seconds or a date (RFC 9110 §10.2.3)."""
    if retry_after.isascii() and retry_after.isdigit():
        return int(retry_after)
    try:
        return max(0.0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (TypeError, ValueError):
        return None
