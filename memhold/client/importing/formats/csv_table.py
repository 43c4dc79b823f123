"""CSV and its relatives, as spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from memhold.client.importing import columns, dates
from memhold.client.importing.entries import Entry, Failed, Notice, Unreadable, each
from memhold.client.importing.files import File
from memhold.client.importing.json_file import MAX_RECORD_CHARS

NAME = "csv"
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 30


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: list[str]
    lines_before_rows: int
    columns: dict[str, list[str]]


def recognises(file: File) -> bool:
    if file.suffix in (".csv", ".tsv"):
        return True
    if file.suffix in (".md", ".markdown"):
        return False
    # Without the name's word for it, only rows as wide as a header tell a table from prose.
    layout = _layout(file)
    return layout is not None and (bool(file.options.columns) or _is_even(file, layout))


def read(file: File) -> Iterator[Entry]:
    layout = _layout(file)
    if layout is None:
        widest = max((row for delimiter in _DELIMITERS for _, row in _start(file, delimiter)), key=len, default=[])
        raise columns.no_content(widest, file.options.columns, "column")
    for field, name in file.options.columns.items():
        if field not in layout.columns:
            raise Unreadable(f"no column is called {name!r} (found: {', '.join(layout.header)})")
    used = {names[0] for names in layout.columns.values()}
    for name in used:
        if [columns.plain(other) for other in layout.header].count(columns.plain(name)) > 1:
            raise Unreadable(f"two columns are called {name!r}; rename one")
    if unused := [name for name in layout.header if name and name not in used and columns.plain(name) != "time"]:
        yield Notice(file.name, f"columns left out: {', '.join(unused)} (--column FIELD=NAME brings one in)")
    order = file.options.date_order or _date_order(file, layout)
    yield from each(_rows(file, layout), lambda place, row: columns.convert(place, row, layout.columns, order, NAME))


def _start(file: File, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(file.head.split("\n"), delimiter=delimiter, skipinitialspace=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in row]) for row in islice(reader, _HEADER_WITHIN)]
    except csv.Error:
        return []


def _layout(file: File) -> _Layout | None:
    """The delimiter and the row that name the most fields. That passes over title rows and Excel's `sep=` line."""
    given = file.options.columns
    found = [
        _Layout(delimiter, row, line, matched)
        for delimiter in _DELIMITERS
        for line, row in _start(file, delimiter)
        if "content" in (matched := columns.match(row, given))
    ]
    if found and not given.get("content", "").isdigit():
        return max(found, key=lambda one: (len(one.columns), len(list(filter(None, one.header))) > 1, _rank(one)))
    if re.fullmatch(r"[0-9]{1,3}", given.get("content", "")):
        delimiter = max(_DELIMITERS, key=lambda one: min((len(row) for _, row in _start(file, one) if row), default=0))
        header = [str(number + 1) for number in range(max((len(row) for _, row in _start(file, delimiter)), default=0))]
        if "content" in (matched := columns.match(header, given)):
            return _Layout(delimiter, header, 0, matched)
    return None


def _rank(layout: _Layout) -> int:
    """A lone "Notes" above a lone "content" is the title."""
    return int(columns.plain(layout.columns["content"][0]) in ("content", "text"))


def _is_even(file: File, layout: _Layout) -> bool:
    widths = [len(row) for line, row in _start(file, layout.delimiter) if row and line > layout.lines_before_rows]
    return len(layout.header) > 1 and widths.count(len(layout.header)) > len(widths) / 2


def _rows(file: File, layout: _Layout) -> Iterator[tuple[str, dict[str, str]] | Failed]:
    csv.field_size_limit(MAX_RECORD_CHARS)
    raw: list[str] = []

    def lines() -> Iterator[str]:
        for line in islice(file.lines(), layout.lines_before_rows, None):
            raw.append(line)
            yield line

    reader = csv.reader(lines(), delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    width = len(layout.header)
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
        if width == 1 and len(row) > 1 and len(raw) == 1:
            row = [raw[0]]  # One column needs no quotes round its commas.
        if any(cell.strip() for cell in row[width:]):
            yield Failed(place, f"{len(row)} cells under {width} columns; quote cells that hold {layout.delimiter!r}")
        else:
            yield place, dict(zip(layout.header, row, strict=False))


def _loosely(raw: list[str], layout: _Layout) -> list[str]:
    """A row with spaces after its closing quotes, or with quotes that are only part of its text."""
    tidy = re.sub(rf'" +(?={re.escape(layout.delimiter)}|$)', '"', "".join(raw))
    try:
        return next(csv.reader([tidy], delimiter=layout.delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return raw[0].rstrip("\n").split(layout.delimiter) if len(raw) == 1 and raw[0].count('"') % 2 == 0 else []


def _date_order(file: File, layout: _Layout) -> dates.DateOrder | None:
    """Settled before the first row goes in, so that a file is never half imported for want of an option."""
    names = [layout.columns[field][0] for field in ("occurred_at", "expires_at") if field in layout.columns]

    def cells() -> Iterator[tuple[str, str]]:
        rows = (row for row in _rows(file, layout) if not isinstance(row, Failed))
        return ((place, row.get(name, "")) for place, row in rows for name in names)

    return dates.settle_order(cells()) if names else None
