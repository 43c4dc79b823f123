"""Reads a memory as headings, paragraphs, list items, table rows and code blocks.

It is one pass of a regular expression, not a Markdown parser: a search reads ten memories of up to 256 kB each.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, cast

Kind = Literal["front_matter", "code", "heading", "row", "item", "text"]
Span = tuple[int, int]

_FRONT_MATTER = r"\A---\r?\n(?s:.{0,2000}?)\n---[ \t\r]*$"
_JIRA_CODE = r"(?:code|noformat)(?=[:}])"
_BULLET = r"(?:[-*+•]|\d{1,3}[.)])[ \t]"
_MORE_LINES = rf"(?:\n(?![ \t\r]*(?:$|```|~~~|\{{{_JIRA_CODE}|\||{_BULLET})|#{{1,6}}[ \t]).*)*"
_BLOCK = re.compile(
    rf"(?P<front_matter>{_FRONT_MATTER})"
    r"|^(?:(?P<code>[ \t]*(?P<fence>```|~~~)[^`\n]*(?:`+[ \t\r]*)?$(?s:.*?)(?:^[ \t]*(?P=fence).*|\Z)"
    rf"|[ \t]*\{{(?P<macro>{_JIRA_CODE})(?s:.*?)(?:\{{(?P=macro)\}}.*|\Z))"
    r"|(?P<heading>#{1,6}[ \t].*|\w.{0,120}\n(?:={3,}|-{3,})[ \t\r]*$)"
    r"|(?P<row>[ \t]*\|.*)"
    rf"|(?P<item>[ \t]*{_BULLET}.*{_MORE_LINES})"
    rf"|(?P<text>[^\S\n]*\S.*{_MORE_LINES}))",
    re.MULTILINE,
)
_OPENING = re.compile(rf"(?:{_FRONT_MATTER})?\s*", re.MULTILINE)
_RULE = re.compile(r"[ \t|:-]+\r?")
# A pattern that opens with its characters, not with a look behind, is searched for several times faster.
_SENTENCE_END = re.compile(r"[.!?](?<!\be\.g.)(?<!\bi\.e.)\s+(?=[^a-z\s])|[。！？]\s*")
_LINE_END = re.compile(r"\n")
_SPACE = re.compile(r"\s+")
# A lead-in longer than this is cut to its last sentence.
_LEAD_IN = 240
_PARENTS = 3


@dataclass(slots=True)
class Block:
    """`context` is what the block cannot be understood without: a table's header, or the line that introduces it."""

    kind: Kind
    start: int
    stop: int
    heading: "Block | None"
    context: tuple[Span, ...]


def opening(content: str) -> int:
    """Where the text starts, after any front matter."""
    found = _OPENING.match(content)
    return found.end() if found else 0


def section_start(content: str, position: int) -> int:
    """The start of the last heading before `position`, or else of the text. A comment in a code block is none."""
    start = content.rfind("\n#", 0, position + 1) + 1
    fenced = sum(content.count(fence, 0, start) % 2 for fence in ("```", "~~~"))
    return 0 if fenced or not content[start : start + 8].lstrip("#").startswith(" ") else start


def blocks_of(content: str, within: Span) -> list[Block]:
    """`within` starts at a `section_start`."""
    found: list[Block] = []
    heading: Block | None = None
    header: Span | None = None
    # The lead-in of the current list, and then its open items, each with its indentation.
    parents: list[tuple[int, Span]] = []
    for match in _BLOCK.finditer(content, *within):
        kind, (start, stop) = cast(Kind, match.lastgroup), match.span()
        previous = found[-1] if found else None
        context: tuple[Span, ...] = ()
        if kind == "row":
            if header and previous and previous.kind == "row" and start - previous.stop <= 1:
                if previous.start == header[0] and _RULE.fullmatch(match[0]):
                    previous.stop, header = stop, (header[0], stop)
                    continue
                context = (header,)
            else:
                header = (start, stop)
        elif kind == "item":
            if previous and previous.kind == "text" and not (parents and content[previous.start] in " \t"):
                parents = [(-1, _lead_in(content, previous))]
            indent = len(match[0]) - len(match[0].lstrip())
            while parents and parents[-1][0] >= indent:
                parents.pop()
            context = tuple(span for _, span in parents[-_PARENTS:])
            parents.append((indent, (start, min(stop, _sentence_after(content, start, stop)))))
        elif kind == "code" and previous and previous.kind in ("text", "item"):
            context = (_lead_in(content, previous),)
        block = Block(kind, start, stop, heading, context)
        if kind == "heading":
            heading, block.heading, parents = block, None, []
        found.append(block)
    return found


def _lead_in(content: str, block: Block) -> Span:
    if block.stop - block.start <= _LEAD_IN:
        return block.start, block.stop
    return list(parts(content, (max(block.start, block.stop - 2 * _LEAD_IN), block.stop), _LEAD_IN))[-1]


def _sentence_after(content: str, start: int, stop: int) -> int:
    return stop if stop - start <= _LEAD_IN else next(parts(content, (start, stop), _LEAD_IN))[1]


def parts(content: str, span: Span, longest: int, *, code: bool = False) -> Iterator[Span]:
    """The span's sentences, or lines of code. One that is over `longest` is cut at line ends, or else at spaces."""
    start, stop = span
    while start < stop:
        limit = min(stop, start + longest)
        if sentence := (_LINE_END if code else _SENTENCE_END).search(content, min(start + 8, limit), limit):
            end = sentence.end()
        elif limit == stop:
            end = stop
        else:
            breaks = (list(gap.finditer(content, start + longest // 3, limit)) for gap in (_LINE_END, _SPACE))
            end = next((found[-1].end() for found in breaks if found), limit)
        yield start, end
        start = end
