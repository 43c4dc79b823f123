"""Plain text: a memory for each paragraph, or for each line where there are no paragraphs."""

import re
from collections.abc import Iterator
from itertools import groupby

from memhold.client.importing.entries import Entry, Item
from memhold.client.importing.files import File

NAME = "text"
_BULLET = re.compile(r"\s*[-*•]\s+")


def recognises(file: File) -> bool:
    markup = re.match(r"\s*<(!doctype|\?xml|html)|\{\\rtf", file.head, re.IGNORECASE)
    return not markup and (file.alone or file.suffix in (".txt", ".text"))


def read(file: File) -> Iterator[Entry]:
    split = file.options.split or ("paragraph" if re.search(r"\S[ \t]*\n[ \t]*\n", file.head.strip()) else "line")
    if split == "file":
        yield Item(file.name, file.text().strip(), title=file.stem if file.suffix else "", source=NAME)
        return
    for filled, run in groupby(enumerate(file.lines(), 1), key=lambda line: bool(line[1].strip())):
        if filled and split == "line":
            yield from (_item(file, number, [line]) for number, line in run)
        elif filled:
            number, first = next(run)
            yield _item(file, number, [first, *(line for _, line in run)])


def _item(file: File, number: int, lines: list[str]) -> Item:
    text = "\n".join(line.rstrip() for line in lines).strip()
    if len(lines) == 1 and (bullet := _BULLET.match(text)):
        text = text[bullet.end() :]
    return Item(f"{file.name}, line {number}", text, source=NAME)
