"""Reads long text in short steps, so that one tenant's large input does not hold up the others' calls.

`re` keeps the interpreter's lock for the whole of a search, which over megabytes takes seconds. These functions
search a window at a time, and let other calls run between windows (see memhold/pacing.py).
"""

import re
from collections.abc import Callable, Iterator

from memhold.pacing import give_way

WINDOW = 8192
# A search sees this far past its window. A pattern must be able to match within so many characters of its start;
# the match itself may be longer.
OVERLAP = 1024


def finditer(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    """As `pattern.finditer(text)`, for a pattern that never matches empty text."""
    position = 0
    while len(text) - position > WINDOW + OVERLAP:
        give_way()
        end = position + WINDOW
        found = pattern.search(text, position, end + OVERLAP)
        if not found or found.start() >= end:
            position = end
        # The window's edge may have cut the match short, or passed for the end of the text.
        elif whole := pattern.match(text, found.start()):
            yield whole
            position = whole.end()
        else:
            position = found.start() + 1
    yield from pattern.finditer(text, position)


def search(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return pattern.search(text) if len(text) <= WINDOW else next(finditer(pattern, text), None)


def sub(pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str], text: str) -> str:
    if len(text) <= WINDOW:
        return pattern.sub(replace, text)
    pieces, done = [], 0
    for match in finditer(pattern, text):
        pieces += [text[done : match.start()], replace(match)]
        done = match.end()
    return "".join([*pieces, text[done:]])
