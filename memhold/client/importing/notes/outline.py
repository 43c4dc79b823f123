"""The headings of a Markdown or reStructuredText document, and the sections under them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HEADING_OR_CODE = re.compile(
    r"^ {0,3}(?P<fence>```|~~~(?!~))(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)"
    r"|^ {0,3}(?P<marks>#{1,6})[ \t]+(?P<marked>\S.{0,500})$"
    r"|^(?:(?P<over>[=#*~^-])(?P=over){2,200}+[ \t]*+\n[ \t]*+)?"
    r"(?P<underlined>[^\s>|=~-].{0,300})\n(?P<rule>[=#*~^-])(?P=rule){2,200}+[ \t]*+$",
    re.MULTILINE,
)
# What may stand above a title: comments, badges, and reStructuredText's labels and directives.
_ABOVE_TITLE = re.compile(r"(?:\s+|<!--(?s:.*?)-->|(?:\[?!\[|\.\. |:[\w -]+:\s).*)*+")
_INLINE_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")


class Heading(NamedTuple):
    level: int
    text: str
    start: int
    end: int


def headings(text: str) -> Iterator[Heading]:
    """In order, without those inside code blocks."""
    for match in _HEADING_OR_CODE.finditer(text):
        if match["marks"]:
            yield Heading(len(match["marks"]), plain(match["marked"]), *match.span())
        elif match["rule"]:
            level = 1 if match["over"] or match["rule"] in "=#" else 2 if match["rule"] == "-" else 3
            yield Heading(level, plain(match["underlined"]), *match.span())


def title(text: str) -> Heading | None:
    """The top-level heading that the document starts with."""
    first = next(headings(text[:4000]), None)
    return first if first and first.level == 1 and _ABOVE_TITLE.fullmatch(text, 0, first.start) else None


def plain(marked: str) -> str:
    """A line without links' targets, bold marks, or a heading's anchor and closing marks."""
    text = re.sub(r"\s(?:#+|\{#[^{}]*\})$", "", _INLINE_LINK.sub(r"\1", marked).strip())
    return re.sub(r"\*\*([^*]+)\*\*", r"\1", text).strip()


def sections(text: str) -> Iterator[tuple[Heading, str]]:
    """Each heading, with the text up to the next."""
    above: Heading | None = None
    for heading in headings(text):
        if above:
            yield above, text[above.end : heading.start].strip()
        above = heading
    if above:
        yield above, text[above.end :].strip()


def opening(text: str) -> str:
    """What comes before the first section, without the title."""
    heading = title(text)
    rest = text[heading.end if heading else 0 :][:3000]
    return rest[: next((one.start for one in headings(rest)), None)]


def labelled(text: str) -> dict[str, str]:
    """Lines such as `Date: ...`, `* **Status:** ...` and `:Author: ...`, and small tables, by lower-case label."""
    found: dict[str, str] = {}
    rows = []
    for line in text.split("\n"):
        line = line.replace("**", "").replace("__", "").strip()
        if line.startswith("|"):
            if line.strip("|-: "):
                rows.append([cell.strip() for cell in line.strip("|").split("|")])
        elif match := re.fullmatch(r"(?:[-*+>] +)?[:*_]?([^\W\d][\w -]{0,30}?)[*_]? ?:[*_]?\s+(\S.*)", line):
            found.setdefault(_label(match[1]), match[2].rstrip("\\ "))
    across = zip(*rows, strict=False) if len(rows) == 2 else ()
    for label, value in (*(row for row in rows[1:] if len(row) == 2), *across, *(r for r in rows if len(r) == 2)):
        found.setdefault(_label(label), value)
    return found


def _label(written: str) -> str:
    return re.sub(r"[ -]", "_", written.strip(": ").lower())
