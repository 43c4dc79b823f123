"""CSV, tab-separated, Markdown and aligned tables: the heading, and the rows that stand out."""

import csv
import re
from collections import Counter
from collections.abc import Iterator

from memhold.pacing import paced
from memhold.text import scanning
from memhold.text.condense import signals
from memhold.text.condense.excerpt import Excerpt, shorten

_MIN_ROWS = 8
_MAX_COLUMNS = 60
_RULE = re.compile(r"[\s|+:=─-╿-]*")
_PADDING = re.compile(r" {3,}")
_NUMBER = re.compile(r"[-+$]?\d{1,30}(?:\.\d{1,30})?%?")


def condense(lines: list[str], budget: int) -> str | None:
    """None if the lines are not a table."""
    filled = [index for index, line in paced(enumerate(lines)) if not _RULE.fullmatch(line)]
    if len(filled) <= _MIN_ROWS or not (separator := _separator([lines[index] for index in filled[:200]])):
        return None
    heading, *body = filled
    rows = {index: _cells(lines[index], separator) for index in paced(body)}
    excerpt = Excerpt(lines, budget)
    excerpt.require(heading, _tight(lines[heading]))
    for index, cells in paced(rows.items()):
        if signals.trouble_at("  ".join(cells)) is not None:
            excerpt.require(index, _tight(lines[index]))
    for index in (body[0], body[-1], *_unusual(rows), *body[1:5]):
        excerpt.offer(index, _tight(lines[index]))
    return excerpt.render(f"table of {len(body)} rows")


def _separator(sample: list[str]) -> str | None:
    """A table has a heading of names, and nearly all its rows have as many cells as that."""
    for separator in ("\t", "|", "│", ",", ";", "  ", " "):
        heading = _cells(sample[0], separator)
        named = all(len(cell) <= 40 and not re.match(r"[\d\[{]|.*[:=]", cell) for cell in heading)
        padded = separator != " " or len(_cells(sample[0], "  ")) > 2
        if not named or not padded or not 2 <= len(heading) <= _MAX_COLUMNS:
            continue
        if sum(len(_cells(line, separator)) == len(heading) for line in sample) >= 0.9 * len(sample):
            return separator
    return None


def _cells(line: str, separator: str) -> list[str]:
    line = line[:4000]
    if separator.startswith(" "):
        return re.split(separator + "+", line.strip())
    if separator in "|│":
        return [cell.strip() for cell in line.strip(" |│").split(separator)]
    return next(csv.reader([line], delimiter=separator))


def _tight(line: str) -> str:
    return shorten(scanning.sub(_PADDING, lambda _: "  ", line), 1000, signals.trouble_at(line) or 0)


def _unusual(rows: dict[int, list[str]]) -> Iterator[int]:
    """Rows with a rare value in a column of few values, then those with a numeric column's extremes."""
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    extremes = []
    for column in range(width):
        values = {index: cells[column] for index, cells in paced(rows.items()) if len(cells) == width}
        counts = Counter(values.values())
        if len(counts) <= 8:
            first_with = {value: index for index, value in reversed(values.items())}
            yield from (first_with[value] for value, _ in reversed(counts.most_common()))
        numbers = [
            (float(value.strip("$%")), index) for index, value in paced(values.items()) if _NUMBER.fullmatch(value)
        ]
        if len(numbers) * 2 > len(values):
            extremes += [max(numbers)[1], min(numbers)[1]]
    yield from extremes
