"""CSV and its relatives, as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from typing import Any

from memhold.client.importing import columns, dates, fields
from memhold.client.importing.entries import Entry, Failed, LeftOut, Skipped, Unreadable, each
from memhold.client.importing.files import File
from memhold.client.importing.notes import notion

NAME = "csv"
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})\w*[\s,;|]*")
_RULE = re.compile(r"[\s|:]*+---[\s|:-]*+")


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: list[str]
    lines_before_rows: int
    columns: columns.Columns


def recognises(file: File) -> bool:
    if file.suffix in (".csv", ".tsv"):
        return True
    if file.suffix in (".md", ".markdown"):
        return False
    # Without the name's word for it, only rows as wide as a header tell a table from prose.
    layout = _layout(file)
    return layout is not None and (bool(file.options.columns) or _is_even(file, layout))


def read(file: File) -> Iterator[Entry]:
    if notion.has_fuller_table(file):
        yield Skipped(file.name, "a view of a Notion database whose whole table is here too")
        return
    layout = _layout(file)
    if layout is None:
        widest = max((row for delimiter in _DELIMITERS for _, row in _start(file, delimiter)), key=len, default=[])
        raise columns.no_content(widest, file.options.columns, "column")
    for field, name in file.options.columns.items():
        if field not in layout.columns.fields:
            raise Unreadable(f"no column is called {name!r} (found: {', '.join(layout.header)})")
    order = file.options.date_order or _date_order(file, layout)
    above = islice(file.lines(), max(layout.lines_before_rows - 1, 0))
    if titles := sum(bool(re.search(r"\w", line)) and not (_FENCE.fullmatch(line) or "sep=" in line) for line in above):
        yield LeftOut("lines above a table's header", titles)
    pages = notion.page_keys(file)

    def convert(place: str, row: dict[str, Any]) -> Iterator[Entry]:
        if pages and notion.title_key(str(row.get(layout.header[0]) or "Untitled")) in pages:
            yield Skipped(place, "a row of a Notion database that is imported from its own page")
        else:
            yield from layout.columns.convert(place, row, order, NAME)

    yield from each(_rows(file, layout), convert)


def _start(file: File, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(file.head.split("\n"), delimiter=delimiter, skipinitialspace=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in row]) for row in islice(reader, _HEADER_WITHIN)]
    except csv.Error:
        return []


def _layout(file: File) -> _Layout | None:
    """The delimiter and the row that name the most fields. That passes over title rows and Excel's `sep=` line."""
    given = file.options.columns
    if notion.name_and_id(file.stem) and not given and (start := _start(file, ",")) and start[0][1]:
        line, header = start[0]
        return _Layout(",", header, line, columns.Columns(header, given, titled_by=header[0]))
    found = [
        _Layout(delimiter, row, line, matched)
        for delimiter in _DELIMITERS
        for line, row in _start(file, delimiter)
        if (matched := columns.Columns(row, given)).holds_text
    ]
    if found and not given.get("content", "").isdigit():
        return max(found, key=_likelihood)
    if re.fullmatch(r"[0-9]{1,3}", given.get("content", "")):
        delimiter = max(_DELIMITERS, key=lambda one: min((len(row) for _, row in _start(file, one) if row), default=0))
        header = [str(number + 1) for number in range(max((len(row) for _, row in _start(file, delimiter)), default=0))]
        if (matched := columns.Columns(header, given)).holds_text:
            return _Layout(delimiter, header, 0, matched)
    return None


def _likelihood(layout: _Layout) -> tuple[bool, int, bool, bool]:
    """The last settles that a lone "Notes" above a lone "content" is the title."""
    named = layout.columns.fields
    says_text = any(columns.plain(name) in ("content", "text") for name in named.get("content", [])[:1])
    return layout.columns.tracker is not None, len(named), len(list(filter(None, layout.header))) > 1, says_text


def _is_even(file: File, layout: _Layout) -> bool:
    rows = (row for line, row in _start(file, layout.delimiter) if row and line > layout.lines_before_rows)
    widths = [len(row) for row in takewhile(lambda row: not _FENCE.fullmatch(row[0]), rows)]
    return len(layout.header) > 1 and widths.count(len(layout.header)) > len(widths) / 2


def _rows(file: File, layout: _Layout) -> Iterator[tuple[str, dict[str, Any]] | Failed | Skipped]:
    csv.field_size_limit(file.options.limits.record_characters)
    raw: list[str] = []

    def lines() -> Iterator[str]:
        for line in islice(file.lines(), layout.lines_before_rows, None):
            raw.append(line)
            yield line

    reader = csv.reader(lines(), delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    width = len(layout.header)
    names = [name or f"column {number}" for number, name in enumerate(layout.header, 1)]
    # A table copied from a chat comes inside a code fence, perhaps with the chat's words after it.
    fenced = any(_FENCE.fullmatch(line) for line in islice(file.lines(), layout.lines_before_rows))
    outside = False
    while True:
        number = layout.lines_before_rows + reader.line_num + 1
        place = f"{file.name}, line {number}"
        raw.clear()
        try:
            row = next(reader)
        except StopIteration:
            return
        except csv.Error:
            row = _loosely(raw, layout)
            if len(row) != width:
                end = f"; lines up to {number + len(raw) - 1} were taken as part of it" if len(raw) > 1 else ""
                yield Failed(place, f'a quotation mark is not closed, or not doubled ("") inside a cell{end}')
                continue
        if not any(cell.strip() for cell in row) or [cell.strip() for cell in row] == layout.header:
            continue
        if _FENCE.fullmatch(raw[0]):
            outside = fenced and not outside
            continue
        if outside:
            yield Skipped(place, "text outside the table's code fence")
            continue
        if layout.delimiter == "|" and _RULE.fullmatch(raw[0]):
            continue
        if width == 1 and len(row) > 1 and len(raw) == 1:
            row = [raw[0]]  # One column needs no quotes round its commas.
        if any(cell.strip() for cell in row[width:]):
            yield Failed(place, f"{len(row)} cells under {width} columns; quote cells that hold {layout.delimiter!r}")
        else:
            yield place, _by_name(names, row)


def _by_name(names: list[str], row: list[str]) -> dict[str, Any]:
    """Columns of one name, as Jira writes labels and comments, are one field with several values."""
    cells: dict[str, Any] = dict(zip(names, row, strict=False))
    if len(cells) < min(len(names), len(row)):
        grouped: dict[str, list[str]] = {}
        for name, cell in zip(names, row, strict=False):
            grouped.setdefault(name, []).append(cell)
        for name, group in grouped.items():
            if len(group) > 1:
                cells[name] = fields.Repeated(filter(str.strip, group)) or ""
    return cells


def _loosely(raw: list[str], layout: _Layout) -> list[str]:
    """A row with spaces after its closing quotes, or with quotes that are only part of its text."""
    tidy = re.sub(rf'" +(?={re.escape(layout.delimiter)}|$)', '"', "".join(raw))
    try:
        return next(csv.reader([tidy], delimiter=layout.delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return raw[0].rstrip("\n").split(layout.delimiter) if len(raw) == 1 and raw[0].count('"') % 2 == 0 else []


def _date_order(file: File, layout: _Layout) -> dates.DateOrder | None:
    """Settled before the first row goes in, so that a file is never half imported for want of an option."""
    names = [name for field in ("occurred_at", "expires_at") for name in layout.columns.fields.get(field, [])[:1]]

    def cells() -> Iterator[tuple[str, str]]:
        rows = (row for row in _rows(file, layout) if isinstance(row, tuple))
        return ((place, str(row.get(name, ""))) for place, row in rows for name in names)

    return dates.settle_order(cells()) if names else None
