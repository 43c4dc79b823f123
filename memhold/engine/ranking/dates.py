"""Periods named in English words ("last week", "in May 2023", "3 days ago") or as ISO dates."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_MONTH = "(?P<month>" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + r"|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = r"(?P<count>\d{1,3}|an?|" + "|".join(_NUMBERS) + ")"
_UNIT = "(?P<unit>day|week|month|quarter|year)"
_DURING = "(?:in|during|of|since|early|late|mid|last|this)"

Days = tuple[date, date]


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to, not including, `end`. `span` is where the text names it.

    `relative` periods are counted from now. `yearly` is set for a month or day without a year, which is given here as
    its latest occurrence but may mean an earlier one.
    """

    start: float
    end: float
    span: tuple[int, int]
    relative: bool
    yearly: bool


def period_of(text: str, now: float, zone: tzinfo) -> Period | None:
    """The most precise period that the text names. Weeks start on Monday, and seasons are northern."""
    if not _HINT.search(text):
        return None
    today = datetime.fromtimestamp(now, zone).date()
    for pattern, read in _forms():
        for found in pattern.finditer(text):
            parts = {name: value.lower() for name, value in found.groupdict().items() if value}
            try:
                first, after_last = read(parts, today)
                start, end = (datetime.combine(day, time(), zone).timestamp() for day in (first, after_last))
            except (ValueError, OverflowError):  # the 31st of February is no date
                continue
            if re.search(r"\bsince\s*$", text[: found.start()], re.IGNORECASE) or found[0].lower().startswith("since"):
                end = max(end, now + 1)
            relative = read not in (_calendar, _season)
            return Period(start, end, found.span(), relative, yearly=not relative and "year" not in parts)
    return None


def _months_from(day: date, months: int) -> date:
    """The first of the month that many months on."""
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, 1)


def _unit_around(day: date, unit: str, back: int) -> Days:
    """The calendar day, week, month, quarter or year that lies `back` of them before the one holding `day`."""
    if unit in ("day", "week"):
        length = timedelta(1 if unit == "day" else 7)
        first = day - timedelta(day.weekday() % length.days) - back * length
        return first, first + length
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    first = _months_from(day, -((day.month - 1) % months) - back * months)
    return first, _months_from(first, months)


def _count(parts: dict[str, str]) -> int:
    word = parts.get("count", "one")
    return int(word) if word.isdigit() else _NUMBERS.index(word) + 1 if word in _NUMBERS else 1


def _calendar(parts: dict[str, str], today: date) -> Days:
    name = parts.get("month", "1")
    month = int(name) if name.isdigit() else [m[:3] for m in _MONTHS].index(name[:3]) + 1
    day = int(parts.get("day", 1))
    year = int(parts.get("year", today.year - ((month, day) > (today.month, today.day))))
    return _unit_around(date(year, month, day), "day" if "day" in parts else "month" if "month" in parts else "year", 0)


def _season(parts: dict[str, str], today: date) -> Days:
    month = _SEASONS[parts["season"]] if "season" in parts else 3 * int(parts["quarter"]) - 2
    first = date(int(parts.get("year", today.year - (month > today.month))), month, 1)
    return first, _months_from(first, 3)


def _named_day(parts: dict[str, str], today: date) -> Days:
    name = parts["name"]
    return _unit_around(today, "day", 2 if "before" in name else 1 if name in ("yesterday", "last night") else 0)


def _ago(parts: dict[str, str], today: date) -> Days:
    return _unit_around(today, parts["unit"], _count(parts))


def _this_or_last(parts: dict[str, str], today: date) -> Days:
    return _unit_around(today, parts["unit"], int(parts["which"] != "this"))


def _rolling(parts: dict[str, str], today: date) -> Days:
    days = {"day": 1, "week": 7, "month": 31, "quarter": 92, "year": 366}[parts["unit"]]
    return today - timedelta(days * _count(parts)), today + timedelta(1)


def _weekday(parts: dict[str, str], today: date) -> Days:
    weekend = parts["weekday"] == "weekend"
    back = (today.weekday() - (5 if weekend else _WEEKDAYS.index(parts["weekday"]))) % 7
    if parts["which"] == "last" and back <= weekend:
        back += 7
    return today - timedelta(back), today - timedelta(back - 1 - weekend)


@cache
def _forms() -> list[tuple[re.Pattern[str], Callable[[dict[str, str], date], Days]]]:
    """The most precise first. Compiling them at import would slow every start."""
    forms = (
        (rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?", _calendar),
        (rf"{_DAY}(?: of)? {_MONTH},? ?{_YEAR}", _calendar),
        (rf"{_MONTH} {_DAY}(?:, ?| ){_YEAR}", _calendar),
        (rf"{_MONTH},?(?: of)? {_YEAR}", _calendar),
        (rf"(?:(?P<season>{'|'.join(_SEASONS)})|q(?P<quarter>[1-4]))(?: of)? {_YEAR}", _season),
        (r"(?P<name>(?:the )?day before yesterday|yesterday|last night|today|this (?:morning|afternoon))", _named_day),
        (rf"{_COUNT} {_UNIT}s? ago", _ago),
        (rf"(?:last|past) {_COUNT} {_UNIT}s?", _rolling),
        (rf"(?:past|(?<=in the )last) {_UNIT}", _rolling),
        (rf"(?P<which>this|last|previous) {_UNIT}(?! of)", _this_or_last),
        (rf"(?P<which>last|on|this|since) (?P<weekday>{'|'.join(_WEEKDAYS)}|weekend)", _weekday),
        (rf"{_DAY}(?: of)? (?!may [a-z]){_MONTH}", _calendar),
        (rf"{_MONTH} {_DAY}", _calendar),
        (rf"{_DURING} {_MONTH}", _calendar),
        (rf"{_DURING} {_YEAR}", _calendar),
    )
    return [(re.compile(rf"(?<![\w/.-]){pattern}(?![\w/-]|\.\w)", re.IGNORECASE), read) for pattern, read in forms]


# Most queries name no period, and this spares them the list above.
_HINT = re.compile(rf"\d|day|night|morning|afternoon|week|month|quarter|year|\b{_MONTH}", re.IGNORECASE)
