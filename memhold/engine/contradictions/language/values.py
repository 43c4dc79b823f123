"""Numbers, times, dates and addresses, each reduced to a kind and a key, so that "6pm" equals "18:00"."""

import re
from collections.abc import Sequence
from typing import NamedTuple


class Value(NamedTuple):
    kind: str
    key: str
    length: int = 1  # in words


_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_UNIT_NAMES: tuple[tuple[str, float, str], ...] = (
    ("duration", 0.001, "ms millisecond milliseconds"),
    ("duration", 1, "s sec secs second seconds"),
    ("duration", _MINUTE, "min mins minute minutes"),
    ("duration", _HOUR, "h hr hrs hour hours"),
    ("duration", _DAY, "d day days night nights"),
    ("duration", 7 * _DAY, "week weeks"),
    ("duration", 14 * _DAY, "fortnight"),
    ("duration", 30 * _DAY, "month months"),
    ("duration", 90 * _DAY, "quarter quarters"),
    ("duration", 360 * _DAY, "year years"),
    ("size", 1, "byte bytes"),
    ("size", 2**10, "kb kib kilobytes"),
    ("size", 2**20, "mb mib mi megabytes"),
    ("size", 2**30, "gb gib gi gigabytes"),
    ("size", 2**40, "tb tib terabytes"),
    ("percent", 1, "% percent"),
    ("money", 1, "dollar dollars usd euro euros eur pounds gbp € $"),
)
_UNITS = {name: (kind, scale) for kind, scale, names in _UNIT_NAMES for name in names.split()}
_MULTIPLES = {"k": 1e3, "thousand": 1e3, "hundred": 100, "million": 1e6, "billion": 1e9, "bn": 1e9}
_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMBERS = {name: number for number, name in enumerate(f"{_SMALL} seventeen eighteen nineteen twenty".split())} | {
    "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90, "twice": 2,
}  # fmt: skip
_PERIODS = {
    "hourly": _HOUR, "daily": _DAY, "nightly": _DAY, "weekly": 7 * _DAY, "biweekly": 14 * _DAY,
    "fortnightly": 14 * _DAY, "monthly": 30 * _DAY, "quarterly": 90 * _DAY, "yearly": 360 * _DAY,
    "annually": 360 * _DAY,
}  # fmt: skip
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {form: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for form in (name, name[:3])}
_DAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
_WEEKDAYS = {form: name for name in _DAY_NAMES.split() for form in (name, name + "s")}
_CLOCK_WORDS = {"noon": "12:00", "midday": "12:00", "midnight": "0:00"}
_OPENING_WORDS = frozenset(
    {*_NUMBERS, *_PERIODS, *_MONTHS, *_WEEKDAYS, *_CLOCK_WORDS, "every", "each", "a", "an", "last", "next", "this"}
)
# "kept for a year" has a duration; "$20 a year" has not.
_BEFORE_ONE = frozenset({"for", "after", "within", "is", "to", "take", "takes", "last", "lasts", "about"})

_AMOUNT = re.compile(r"([$€£]?)[~v]?(\d{1,15}(?:,\d{3}){0,5}(?:\.\d{1,9})?(?:e-?\d\d?)?)-?([a-z%€]*)\+?")
_CLOCK = re.compile(r"(\d\d?)(?::(\d\d))?(?::\d\d)?(am|pm)?")
_ISO_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?:t.*)?")
_DAY_OF_MONTH = re.compile(r"(\d\d?)(?:st|nd|rd|th)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_SHAPES = re.compile(
    r"(?P<url>[a-z]+://.+|(?:[a-z][\w-]*\.){2,}[a-z]{2,}(?:[:/].*)?|[\w-]+\.(?:com|org|net|dev|example)(?:[:/].*)?"
    r"|localhost:\d+.*|\d+\.\d+\.\d+\.\d+(?:[:/]\d+)?)"
    r"|(?P<email>[\w.+-]+@[\w.-]+)"
    r"|(?P<path>[~.]?/.+|.+/|[\w.-]+/[\w./-]+\.\w+)"
    r"|(?P<channel>#[a-z][\w-]*)"
    r"|(?P<date>\d\d?/\d\d?/\d{2,4})"
    r"|(?P<number>v?\d+(?:[./:-](?:\d+|x))+)"
)


def may_open_value(word: str) -> bool:
    """A quick test that spares `read_value` most words."""
    return word in _OPENING_WORDS or not word.isalpha()


def read_value(words: Sequence[str], at: int) -> Value | None:
    """The value that starts at `words[at]`, if one does. The words are in lower case."""
    word = words[at]
    ahead = [*words[at + 1 : at + 4], "", "", ""]
    if word in ("a", "an"):
        unit = _UNITS.get(ahead[0])
        return _measure(*unit, 2) if unit and at and words[at - 1] in _BEFORE_ONE else None
    if word in ("every", "each"):
        return _period(words, at)
    if word in ("last", "next", "this"):
        if ahead[0] in _WEEKDAYS and word != "last":
            return Value("weekday", _WEEKDAYS[ahead[0]], 2)
        relative = ahead[0] in _WEEKDAYS or ahead[0] in ("week", "month", "quarter", "year", "sprint", "night")
        return Value("occasion", f"{word} {ahead[0]}", 2) if relative else None
    if word in _PERIODS:
        return _measure("period", _PERIODS[word], 1)
    if word in _WEEKDAYS:
        return Value("weekday", _WEEKDAYS[word])
    if word in _CLOCK_WORDS:
        return Value("time", _CLOCK_WORDS[word])
    found = _date(word, ahead, words[at - 1] if at else "") or _time(word, ahead[0]) or _amount(word, ahead)
    if found is None and (shape := _SHAPES.fullmatch(word)):
        return Value(str(shape.lastgroup), word.rstrip("/").removeprefix("v" if shape.lastgroup == "number" else ""))
    return found


def same_date(one: str, other: str) -> bool:
    """Whether two date keys can be the same day: "3 March" can be "3 March 2027"."""
    return all(a == b or not a or not b for a, b in zip(one.split("-"), other.split("-"), strict=False))


def _measure(kind: str, amount: float, length: int) -> Value:
    if kind == "duration" and amount and amount % (365 * _DAY) == 0:
        amount = amount / 365 * 360  # twelve months and 365 days are both a year
    return Value(kind, f"{amount:.12g}", length)


def _period(words: Sequence[str], at: int) -> Value | None:
    if at + 1 == len(words):
        return None
    following = words[at + 1]
    if (unit := _UNITS.get(following)) and unit[0] == "duration":
        after = words[at + 2] if at + 2 < len(words) else ""
        return None if after in _WEEKDAYS else _measure("period", unit[1], 2)
    inner = None if following in ("every", "each") else read_value(words, at + 1)
    if inner and inner.kind in ("duration", "weekday"):
        return Value("period" if inner.kind == "duration" else inner.kind, inner.key, inner.length + 1)
    return None


def _date(word: str, ahead: list[str], before: str) -> Value | None:
    if iso := _ISO_DATE.fullmatch(word):
        return Value("date", f"{iso[1]}-{int(iso[2])}-{int(iso[3])}")
    if word in _MONTHS:
        month, day = _MONTHS[word], _DAY_OF_MONTH.fullmatch(ahead[0])
        length = 2 if day else 1
    elif ahead[0] in _MONTHS and (day := _DAY_OF_MONTH.fullmatch(word)):
        month, length = _MONTHS[ahead[0]], 2
    else:
        return Value("date", f"{word}--") if before in ("in", "since") and _YEAR.fullmatch(word) else None
    comma = ahead[length - 1] == ","
    year = _YEAR.fullmatch(ahead[length - 1 + comma])
    # Alone, "may" is a verb and "jan" a person.
    if not day and not year and len(word) == 3 and before not in ("in", "until", "by", "to", "for"):
        return None
    key = f"{year[0] if year else ''}-{month}-{int(day[1]) if day else ''}"
    return Value("date", key, length + (1 + comma if year else 0))


def _time(word: str, following: str) -> Value | None:
    clock = _CLOCK.fullmatch(word)
    if not clock:
        return None
    apart = following in ("am", "pm", "a.m", "p.m")
    half = clock[3] or (following if apart else "")
    if not half and not clock[2]:
        return None
    hour = int(clock[1]) % 12 + 12 * half.startswith("p") if half else int(clock[1])
    return Value("time", f"{hour}:{clock[2] or '00'}", 1 + apart)


def _amount(word: str, ahead: list[str]) -> Value | None:
    spelled, _, unit_name = word.partition("-")
    if spelled in _NUMBERS and (not unit_name or unit_name in _UNITS):
        currency, digits, suffix = "", str(_NUMBERS[spelled]), unit_name
    elif written := _AMOUNT.fullmatch(word):
        currency, digits, suffix = written[1], written[2].replace(",", ""), written[3]
    else:
        return None
    amount, length = float(digits), 1
    if suffix in _MULTIPLES or (suffix == "m" and currency):
        amount, suffix = amount * _MULTIPLES.get(suffix, 1e6), ""
    elif not suffix and ahead[0] in _MULTIPLES:
        amount, length = amount * _MULTIPLES[ahead[0]], 2
    if currency:
        return _measure("money", amount, length)
    if suffix:
        kind, scale = _UNITS.get("min" if suffix == "m" else suffix, (f"number of {suffix}", 1))
        return _measure("ordinal number" if suffix in ("st", "nd", "rd", "th") else kind, amount * scale, length)
    if unit := _UNITS.get(ahead[length - 1]):
        return _measure(unit[0], amount * unit[1], length + 1)
    if "." in digits and amount == float(digits):
        return Value("number", digits.removesuffix(".0"))  # as written: version 3.10 is not version 3.1
    return _measure("number", amount, length)
