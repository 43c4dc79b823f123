"""Dates as programs and people write them. One that names no zone is UTC; one that can be read two ways is refused."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

from memhold.client.importing.entries import Unreadable

DateOrder = Literal["dmy", "mdy"]

_NUMERIC = re.compile(r"(?<![\d:./-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d{2})(?!\d)")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}
_ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_SPREADSHEET_EPOCH_DAYS = 25569
_EARLIEST, _LATEST = -30610224000, 253402300799  # the years 1000 and 9999


class AmbiguousDate(Unreadable):
    def __init__(self, value: str) -> None:
        super().__init__(f"the date {value!r} could be day first or month first; add --date-order dmy or mdy")


def timestamp(value: object, order: DateOrder | None = None) -> float | None:
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    try:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise ValueError
        seconds = _from_text(value.strip(), order) if isinstance(value, str) else _from_number(value)
        if seconds is not None and not _EARLIEST <= seconds <= _LATEST:
            raise ValueError
    except (ValueError, ArithmeticError):
        raise Unreadable(f"{str(value)[:60]!r} is not a date; write it as 2026-01-31 or 2026-01-31T09:00Z") from None
    return seconds


def order_of(values: Iterable[str]) -> DateOrder | None:
    """The order that a file's own dates prove, as 31/01/2026 does."""
    proven: set[DateOrder] = set()
    for value in values:
        if match := _NUMERIC.search(value):
            first, second = int(match[1]), int(match[3])
            if min(first, second) <= 12 < max(first, second):
                proven.add("dmy" if first > 12 else "mdy")
    return proven.pop() if len(proven) == 1 else None


def settle_order(cells: Iterable[tuple[str, str]]) -> DateOrder | None:
    """The order of a file's (place, date) cells. Refuses the file if it needs one and proves none."""
    needed: list[tuple[str, str]] = []

    def values() -> Iterable[str]:
        for place, value in cells:
            match = _NUMERIC.search(value)
            if match and not needed and _is_ambiguous(match):
                needed.append((place, value))
            yield value

    order = order_of(values())
    if needed and order is None:
        place, value = needed[0]
        raise Unreadable(f"at {place.rpartition(', ')[2]}, {AmbiguousDate(value).message}")
    return order


def _is_ambiguous(match: re.Match[str]) -> bool:
    first, second = int(match[1]), int(match[3])
    # Nobody puts the month first with dots.
    return match[2] != "." and first != second and max(first, second) <= 12


def _from_number(number: float) -> float | None:
    if number == 0:
        return None
    if 10_000 < number < 100_000:
        return round((number - _SPREADSHEET_EPOCH_DAYS) * 86400.0, 0)
    if 19_000_101 <= number <= 29_991_231:
        return datetime.strptime(str(int(number)), "%Y%m%d").replace(tzinfo=UTC).timestamp()
    if abs(number) < 100_000:
        raise ValueError
    # Seconds, milliseconds, microseconds or nanoseconds.
    return next((number / scale for scale in (1, 1e3, 1e6) if number / scale < 1e11), number / 1e9)


def _from_text(text: str, order: DateOrder | None) -> float | None:
    # Notion writes a date as "@May 5, 2025", and a period with an arrow.
    text = text.removeprefix("@").partition(" → ")[0]
    if len(text) > 80:
        raise ValueError
    if re.fullmatch(r"(19|20)\d{10}(\d\d)?", text):
        text = f"{text[:8]}T{text[8:]}"
    if _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        moment = _spelled_out(_NUMERIC.sub(lambda match: _as_iso(match, order), text, count=1))
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def _as_iso(match: re.Match[str], order: DateOrder | None) -> str:
    first, second, year = int(match[1]), int(match[3]), int(match[4])
    if len(match[4]) == 2:
        year += 2000 if year < 70 else 1900
    if order is None and _is_ambiguous(match):
        raise AmbiguousDate(match.string)
    order = order or order_of([match[0]]) or "dmy"
    day, month = (first, second) if order == "dmy" else (second, first)
    return datetime(year, month, day).date().isoformat()


def _spelled_out(text: str) -> datetime:
    from dateutil import parser

    text = re.sub(r"(\d{4})[年.] ?(\d{1,2})[月.] ?(\d{1,2})[日.]?", r"\1-\2-\3 ", text)
    # JavaScript's "GMT+0100 (Central European Time)". dateutil would turn that sign round, as POSIX does.
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)|\([^)]*\)$", "", text)
    # dateutil fills missing parts from a default: a date that depends on the default is incomplete.
    one, other = (parser.parse(text, default=datetime(2000 + n * 4, n, n), tzinfos=_offset) for n in (1, 3))
    if one != other:
        raise ValueError
    return one


def _offset(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in _ZONE_HOURS:
        raise ValueError
    return _ZONE_HOURS[name] * 3600
