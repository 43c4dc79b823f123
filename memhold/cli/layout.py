"""Tables and counts in plain text."""

from collections.abc import Mapping, Sequence
from typing import Any


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def table(rows: Sequence[Mapping[str, Any]], *columns: str, empty: str = "None.") -> str:
    """Plain aligned columns, which read as well in a pipe as in a terminal."""
    if not rows:
        return empty
    cells = [[name.replace("_", " ").upper() for name in columns], *([_cell(r[c]) for c in columns] for r in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        value = ", ".join(map(str, value))
    return "-" if value in (None, "") else " ".join(str(value).split())
