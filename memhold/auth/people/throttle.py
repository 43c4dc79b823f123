"""Slows guessing down. An attempt counts as failed until it succeeds, so guesses sent at once are all counted."""

import ipaddress
import math
from collections.abc import Sequence
from dataclasses import dataclass

from memhold.auth.context import Context
from memhold.auth.tokens import hash_secret
from memhold.errors import RateLimited
from memhold.storage.accounts import attempts
from memhold.storage.interface import Tx

LONGEST_WAIT_SECONDS = 900
FORGOTTEN_AFTER_SECONDS = 3600


@dataclass(frozen=True)
class Limit:
    """After `free` failures, each further one doubles the wait, up to `longest`. With `free` None it only counts."""

    about: tuple[str, ...]
    free: int | None
    longest: int = LONGEST_WAIT_SECONDS

    @property
    def bucket(self) -> str:
        # Hashed, since people type passwords into the name field.
        return hash_secret(repr(self.about))


def network(address: str) -> str:
    """One IPv6 customer has a whole /64."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


def failures(tx: Tx, limit: Limit, now: float) -> int:
    count, last_at = attempts.get(tx, limit.bucket)
    return count if now - last_at <= FORGOTTEN_AFTER_SECONDS else 0


def charge(context: Context, tx: Tx, limits: Sequence[Limit]) -> None:
    """Counts one attempt, or raises `RateLimited` and counts nothing."""
    now, first_wait = context.clock(), context.account_limits.first_wait_seconds
    if (wait := math.ceil(max(_wait(tx, limit, now, first_wait) for limit in limits))) > 0:
        spelled = f"{wait} seconds" if wait < 120 else f"{math.ceil(wait / 60)} minutes"
        raise RateLimited(f"Too many attempts. Try again in {spelled}.", retry_after=wait)
    attempts.clear_before(tx, now - FORGOTTEN_AFTER_SECONDS)
    for limit in limits:
        attempts.add(tx, limit.bucket, now)


def succeed(tx: Tx, limits: Sequence[Limit]) -> None:
    """The first limit starts afresh. The others are shared, so one success must not excuse other failures."""
    attempts.clear(tx, limits[0].bucket)
    refund(tx, limits[1:])


def refund(tx: Tx, limits: Sequence[Limit]) -> None:
    for limit in limits:
        attempts.take_back(tx, limit.bucket)


def _wait(tx: Tx, limit: Limit, now: float, first_wait: int) -> float:
    count, last_at = attempts.get(tx, limit.bucket)
    # Otherwise a clock that is set back would lock people out for as long as it had been ahead.
    if limit.free is None or count < limit.free or last_at > now + LONGEST_WAIT_SECONDS:
        return 0
    return last_at + min(first_wait << min(count - limit.free, 16), limit.longest) - now
