"""Cuts a long text into parts, at headings where it can. Put together again, the parts are the text."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from memhold.client.importing.entries import Item, Link
from memhold.client.importing.notes import outline
from memhold.text.quoting import shorten

PART_CHARACTERS = 32_000

# As the converters mark where a page begins.
_PAGE = re.compile(r"\[page (\d{1,6})\]")


@dataclass(frozen=True)
class Part:
    """`section` is the heading that it starts with or under, and `pages` its first and last."""

    text: str
    section: str = ""
    pages: tuple[int, int] | None = None

    def metadata(self, number: int, count: int) -> dict[str, Any]:
        found: dict[str, Any] = {"part": number, "parts": count} | ({"section": self.section} if self.section else {})
        return found | ({"first_page": self.pages[0], "last_page": self.pages[1]} if self.pages else {})


def split(text: str, size: int = PART_CHARACTERS) -> list[Part]:
    following = outline.headings(text)
    # The headings from the one above the part's start to the first beyond its reach.
    near: list[outline.Heading] = []
    parts = []
    start, page = 0, None
    while start < len(text):
        while (not near or near[-1].start < start + size) and (heading := next(following, None)):
            near.append(heading)
        end = _cut(text, start, start + size, near)
        piece = text[start:end]
        marks = [int(number) for number in _PAGE.findall(piece)]
        opens_page = _PAGE.match(piece.lstrip())
        first = marks[0] if marks and (opens_page or page is None) else page
        page = marks[-1] if marks else page
        above = bisect_right(near, start + (opens_page.end() + 2 if opens_page else 0), key=lambda one: one.start)
        if piece.strip():
            pages = (first, page) if first and page else None
            parts.append(Part(piece.strip("\n"), near[above - 1].text[:200] if above else "", pages))
        start, near = end, near[max(above - 1, 0) :]
    return parts


def _cut(text: str, start: int, limit: int, headings: list[outline.Heading]) -> int:
    """At a heading, or else a page, a paragraph, a line or a word, unless that would leave a small part."""
    if limit >= len(text):
        return len(text)
    earliest = start + (limit - start) // 3
    if at := next((one.start for one in reversed(headings) if earliest < one.start < limit), None):
        mark = re.search(r"\[page \d+\]\s*\Z", text[at - 20 : at])
        return at - len(mark[0]) if mark else at
    for gap in ("\n[page ", "\n\n", "\n", " "):
        if (at := text.rfind(gap, earliest, limit)) >= 0:
            return at + 1
    return limit


def of_item(item: Item) -> Iterator[Item | Link]:
    """Each part is a memory with the item's fields, linked to the part before. Links to the item lead to the first."""
    parts = split(item.content)
    before = ""
    for number, part in enumerate(parts, 1):
        names = item.names if number == 1 and item.names else (f"part:{item.place}#{number}",)
        which = f"part {number} of {len(parts)}"
        yield replace(
            item,
            place=f"{item.place}, part {number}",
            content=part.text,
            title=f"{shorten(item.title, 270)} ({which})" if item.title else which.capitalize(),
            key=f"{item.key[:190]}#{number}" if item.key and number > 1 else item.key,
            metadata=item.metadata | part.metadata(number, len(parts)),
            names=names,
            former=[],
        )
        if before:
            yield Link(item.place, names[0], before, "continues")
        before = names[0]
