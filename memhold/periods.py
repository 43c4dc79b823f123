"""Reads the times that people and agents give as arguments."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, Field

from memhold.clock import DAY
from memhold.errors import Invalid

INSTANT = 0.001
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}
_DAYS_AGO = {"today": 0, "yesterday": 1}
# From year 2 to year 9998, so that any zone can show it.
_RANGE = (-62_100_000_000, 253_370_000_000)


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to, but not including, `end`."""

    start: float
    end: float

    @property
    def last(self) -> float:
        return round(self.end - INSTANT, 3)


def zone(name: str) -> tzinfo:
    """An IANA name, or an offset such as `+02:00` or `UTC-8`."""
    if found := re.fullmatch(r"(?:UTC|GMT)?([+-])([01]?\d)(?::?([0-5]\d))?", name, re.IGNORECASE | re.ASCII):
        offset = timedelta(hours=int(found[2]), minutes=int(found[3] or 0))
        return timezone(-offset if found[1] == "-" else offset)
    try:
        return ZoneInfo("UTC" if name.upper() in ("UTC", "Z") else name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError("should be a time zone such as Europe/Paris or -08:00") from None


def _known_zone(name: str) -> str:
    zone(name)
    return name


TimeZone = Annotated[str, Field(max_length=64), AfterValidator(_known_zone)]


def duration(text: str) -> float | None:
    """Seconds in `90d`, `12h` and the like; None for any other text."""
    found = re.fullmatch(r"(\d{1,9}) ?([smhdwy])", text.strip().lower(), re.ASCII)
    return int(found[1]) * _SECONDS[found[2]] if found else None


def period(argument: str, text: str, now: float, time_zone: str = "UTC") -> Period:
    """An instant, or a whole day, month or year. A duration counts back from now."""
    try:
        found = _period(text.strip(), now, zone(time_zone))
        if _RANGE[0] < found.start < _RANGE[1]:
            return found
    except (ValueError, OverflowError):
        pass
    raise Invalid(
        f"`{argument}` should be an ISO 8601 date or time (2026-03-14, 2026-03-14T09:30:00Z), "
        "today, yesterday, or a time ago (2h, 7d)."
    )


def expiry(argument: str, text: str, now: float, time_zone: str = "UTC") -> float | None:
    """A moment still to come, or None for `never`. A duration counts forward from now."""
    if text.strip().lower() in ("never", ""):
        return None
    seconds = duration(text)
    try:
        moment = period(argument, text, now, time_zone).start if seconds is None else round(now + seconds, 3)
    except Invalid:
        moment = now
    if not now < moment < _RANGE[1]:
        raise Invalid(f"`{argument}` should be a duration (12h, 90d), an ISO 8601 time in the future, or never.")
    return moment


def _period(text: str, now: float, where: tzinfo) -> Period:
    def days(first: date, after_last: date) -> Period:
        return Period(*(datetime.combine(day, time(), where).timestamp() for day in (first, after_last)))

    def instant(moment: float) -> Period:
        return Period(round(moment, 3), round(round(moment, 3) + INSTANT, 3))

    word = text.lower()
    if word == "now":
        return instant(now)
    if (seconds := duration(word.removesuffix(" ago"))) is not None:
        return instant(now - seconds)
    if word in _DAYS_AGO:
        day = datetime.fromtimestamp(now, where).date() - timedelta(_DAYS_AGO[word])
        return days(day, day + timedelta(1))
    if found := re.fullmatch(r"(\d{4})(?:-(\d\d))?", text):
        year, first, last = int(found[1]), int(found[2] or 1), int(found[2] or 12)
        return days(date(year, first, 1), date(year + last // 12, last % 12 + 1, 1))
    if len(text) <= len("2026-03-14"):
        day = date.fromisoformat(text)
        return days(day, day + timedelta(1))
    moment = datetime.fromisoformat(text.upper())
    return instant((moment if moment.tzinfo else moment.replace(tzinfo=where)).timestamp())
