"""Time, as seconds since the epoch, and its ISO 8601 spelling."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

Clock = Callable[[], float]

DAY = 86400.0
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def system_clock() -> float:
    """Whole milliseconds, so that a time read from a result and sent back names the same instant."""
    return time.time_ns() // 1_000_000 / 1000


def to_datetime(moment: float) -> datetime:
    return _EPOCH + timedelta(milliseconds=round(moment * 1000))


def iso(moment: float) -> str:
    when = to_datetime(moment)
    return when.isoformat(timespec="milliseconds" if when.microsecond else "seconds").replace("+00:00", "Z")


def iso_or_none(moment: float | None) -> str | None:
    return None if moment is None else iso(moment)
