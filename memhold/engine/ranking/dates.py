"""Periods named in English words ("last week", "before July", "from 10 to 12 June") or as ISO dates."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache, partial
from itertools import chain

from memhold.clock import DAY

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_MONTH = "(?P<month>" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS) + r"|sept)\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = r"(?P<count>\d{1,3}|an?|" + "|".join(_NUMBERS) + ")"
_UNIT = "(?P<unit>day|week|month|quarter|year)"
_DURING = "(?:in|during|of|early|late|mid|last|this)"
# "In 2000 requests" and "after 2048 ms" count something.
_NO_COUNT = (
    r"(?![,.]\d| ?%| (?!(?:as|is|was|has|does|this|its|his|us|plus)\b)[a-z]+s\b"
    r"| (?:[kmgt]i?b|px|sec|min|rpm|people|per|of|or (?:more|less|fewer|so))\b)"
)
_YEARS_AHEAD = 10
_EXCLUSIVE = ("before", "prior to", "earlier than")
_EARLIEST = date(1900, 1, 1)

_BOUND = re.compile(
    rf"\b(?:(?:{_COUNT} )?(?P<stretch>day|night|weekend|week|month|{'|'.join(_WEEKDAYS)})s? )?"
    r"(?P<word>before|prior to|earlier than|after|later than|since|until|till|through|up to|between|from) (?:the )?",
    re.IGNORECASE,
)
_TO = re.compile(r" (?:to|until|till|through|-) (?:the )?| ?[–—] ?|-(?=\d\d?\b)", re.IGNORECASE)
_AND = re.compile(" and (?:the )?", re.IGNORECASE)
_ONWARDS = re.compile(r" (?:on(?:wards?)?\b(?! \w)|onwards?\b)", re.IGNORECASE)

Days = tuple[date, date]
Reader = Callable[[dict[str, str], date], Days]


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to, not including, `end`. `span` is where the text names it.

    `relative` periods are counted from now. Nothing outside an `exact` one is near it. `yearly` is set for a month or
    day without a year, which is given here as its latest occurrence but may mean an earlier one.
    """

    start: float
    end: float
    span: tuple[int, int]
    relative: bool
    exact: bool
    yearly: bool


@dataclass(frozen=True, slots=True)
class _Mention:
    """One day, month or other stretch that the text names. `alone` is false if it needs a word such as "before"."""

    parts: dict[str, str]
    read: Reader
    span: tuple[int, int]
    alone: bool

    @property
    def relative(self) -> bool:
        return self.read not in (_calendar, _season)

    def days(self, today: date) -> Days:
        return self.read(self.parts, today)


def period_of(text: str, now: float, zone: tzinfo) -> Period | None:
    """A range if the text names one, or else its most precise period. Weeks start on Monday; seasons are northern."""
    if not _HINT.search(text):
        return None
    reader, mentions = _PeriodReader(text, now, zone), list(_mentions(text))
    attempts: Iterator[Callable[[], Period | None]] = chain(
        (partial(reader.bounded, bound) for bound in _BOUND.finditer(text)),
        (partial(reader.ranged, mention, _TO, mention.span[0]) for mention in mentions),
        (partial(reader.single, mention) for mention in mentions if mention.alone),
    )
    for attempt in attempts:
        with suppress(ValueError, OverflowError):  # the 31st of February is no date
            if period := attempt():
                return period
    return None


class _PeriodReader:
    def __init__(self, text: str, now: float, zone: tzinfo) -> None:
        self._text, self._now, self._zone = text, now, zone
        self._today = datetime.fromtimestamp(now, zone).date()

    def single(self, mention: _Mention) -> Period:
        yearly = not mention.relative and "year" not in mention.parts
        return self._period(mention.days(self._today), mention.span, mention, exact=mention.relative, yearly=yearly)

    def bounded(self, bound: re.Match[str]) -> Period | None:
        word, mention = bound["word"].lower(), _mention_at(self._text, bound.end())
        if mention is None:
            return None
        span = (bound.start("word"), mention.span[1])
        if word in ("between", "from"):
            if found := self.ranged(mention, _AND if word == "between" else _TO, span[0]):
                return found
            if word == "between" or not (onwards := _ONWARDS.match(self._text, span[1])):
                return None
            word, span = "since", (span[0], onwards.end())
        if not _is_bound(mention):
            return None
        first, after_last = mention.days(self._today)
        if bound["stretch"] and word in ("before", "after"):
            stretch = {"day": 1, "night": 1, "month": 31}.get(bound["stretch"].lower(), 7)
            length = timedelta(stretch * _count({"count": (bound["count"] or "one").lower()}))
            days = (first - length, first) if word == "before" else (after_last, after_last + length)
            return self._period(days, (bound.start(), span[1]), mention, exact=mention.relative)
        if word in ("after", "later than", "since"):
            start = first if word == "since" else after_last
            period = self._period((start, after_last), span, mention)
            return replace(period, end=max(self._now + 1, period.end + 366 * DAY * (period.start > self._now)))
        return self._period((_EARLIEST, first if word in _EXCLUSIVE else after_last), span, mention)

    def ranged(self, opening: _Mention, joint: re.Pattern[str], start: int) -> Period | None:
        """Each end borrows the month and year that only the other gives."""
        between = joint.match(self._text, opening.span[1])
        closing = _mention_at(self._text, between.end()) if between else None
        if closing is None:
            return None
        first, last = _with_month(opening, closing), _with_month(closing, opening)
        if first is None or last is None:
            return None
        if last.relative or "year" in last.parts:
            end = last.days(self._today)[1]
            begin = first.days(self._today if first.read is not _weekday and first.relative else end - timedelta(1))[0]
        else:
            begin = first.days(self._today)[0]
            end = last.days(begin + timedelta(364))[1]
        return self._period((begin, end), (start, closing.span[1]), closing) if begin < end else None

    def _period(
        self, days: Days, span: tuple[int, int], mention: _Mention, *, exact: bool = True, yearly: bool = False
    ) -> Period:
        start, end = (datetime.combine(day, time(), self._zone).timestamp() for day in days)
        return Period(start, end, span, mention.relative, exact, yearly)


def _with_month(mention: _Mention, other: _Mention) -> _Mention | None:
    """A bare number is a day only if the other end of the range is a day with its month."""
    if "day" not in mention.parts or "month" in mention.parts:
        return mention
    return replace(mention, parts=other.parts | mention.parts) if {"day", "month"} <= other.parts.keys() else None


def _is_bound(mention: _Mention) -> bool:
    """After "before" or "after", a number is no day, and Jan is a person."""
    return mention.parts != {"month": "jan"} and ("month" in mention.parts or "day" not in mention.parts)


def _mentions(text: str) -> Iterator[_Mention]:
    """The most precise first."""
    for pattern, read, alone in _forms():
        for found in pattern.finditer(text):
            yield _Mention(_parts(found), read, found.span(), alone)


def _mention_at(text: str, position: int) -> _Mention | None:
    rest = text[position : position + 60]
    for pattern, read, alone in _forms():
        if found := pattern.match(rest):
            return _Mention(_parts(found), read, (position, position + found.end()), alone)
    return None


def _parts(found: re.Match[str]) -> dict[str, str]:
    return {name: value.lower() for name, value in found.groupdict().items() if value}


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
    if parts.keys() == {"year"} and year > today.year + _YEARS_AHEAD:
        raise ValueError("a number such as 2048 is no year")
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
    if parts.get("which") == "last" and back <= weekend:
        back += 7
    return today - timedelta(back), today - timedelta(back - 1 - weekend)


@cache
def _forms() -> list[tuple[re.Pattern[str], Reader, bool]]:
    """The most precise first, each with whether it names a period by itself.

    Compiling them at import would slow every start.
    """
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
        (rf"(?P<which>last|on|this) (?P<weekday>{'|'.join(_WEEKDAYS)}|weekend)", _weekday),
        (rf"{_DAY}(?: of)? (?!may [a-z]){_MONTH}", _calendar),
        (rf"{_MONTH} {_DAY}", _calendar),
        (rf"{_DURING} {_MONTH}", _calendar),
        (rf"(?:in|during|early|late|mid|(?:as|end|start|beginning|half|rest) of) {_YEAR}{_NO_COUNT}", _calendar),
    )
    bounds = (
        (rf"{_YEAR}{_NO_COUNT}", _calendar),
        (_MONTH, _calendar),
        (r"q(?P<quarter>[1-4])", _season),
        (rf"(?P<weekday>{'|'.join(_WEEKDAYS)})", _weekday),
        (r"(?P<name>now)", _named_day),
        (rf"{_DAY}(?:, ?{_YEAR}|{_NO_COUNT})", _calendar),
    )
    return [
        (re.compile(rf"(?<![\w/.-]){pattern}(?![\w/]|-(?!\d\d?\b(?![-.]\w))|\.\w)", re.IGNORECASE), read, alone)
        for alone, listed in ((True, forms), (False, bounds))
        for pattern, read in listed
    ]


# Most queries name no period, and this spares them the list above.
_HINT = re.compile(rf"\d|day|night|morning|afternoon|week|month|quarter|year|\b{_MONTH}", re.IGNORECASE)
