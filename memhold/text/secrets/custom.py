"""A tenant's own expressions. They run on RE2, which never backtracks, so one tenant cannot stall the others."""

import bisect
import functools
import time
from collections.abc import Iterator, Sequence
from typing import Any

from memhold.errors import Invalid
from memhold.pacing import give_way
from memhold.text.secrets import assignments, blocks, providers
from memhold.text.secrets.spans import Span, compiled

_LONGEST_PATTERN = 500
_LARGEST_PROGRAM = 500
# One RE2 search is linear, but finding every match starts a search at each, which some patterns make quadratic.
_CPU_SECONDS = 1.0
_MARKER = rf"\[redacted: (?:{'|'.join(sorted({'custom', *assignments.KINDS, *blocks.KINDS, *providers.KINDS}))})\]"


def check_pattern(pattern: str) -> None:
    """Raise `Invalid` unless `pattern` can be given to `redact`."""
    _compile(pattern)


@functools.lru_cache(maxsize=256)
def _compile(pattern: str) -> Any:
    import re2

    if len(pattern) > _LONGEST_PATTERN:
        raise Invalid(f"A secret pattern may have {_LONGEST_PATTERN} characters, not {len(pattern)}. Split it in two.")
    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = 1 << 20
    try:
        expression = re2.compile(pattern, options)
    except (re2.error, UnicodeEncodeError) as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        raise Invalid(
            f"The secret pattern {pattern!r} is not valid: {cause}. "
            "Use RE2 syntax, which has no look-around and no back-references."
        ) from None
    if expression.programsize > _LARGEST_PROGRAM:
        raise Invalid(f"The secret pattern {pattern!r} is too complex. Use smaller counts, such as {{20,}}.")
    if expression.search("") is not None:
        raise Invalid(f"The secret pattern {pattern!r} matches empty text. Make it require at least one character.")
    return expression


class Patterns:
    """The expressions of one call to `redact`, which share one allowance of processor time."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = patterns
        self._seconds_left = _CPU_SECONDS

    def find(self, text: str) -> Iterator[Span]:
        if not self._patterns:
            return
        markers = [marker.span() for marker in compiled(_MARKER).finditer(text)] if "[redacted: " in text else []
        # RE2 reads UTF-8, in which a lone surrogate cannot be written; its stand-in keeps every offset.
        searchable = text.encode(errors="replace").decode()
        for pattern in self._patterns:
            for start, end in self._matches(pattern, searchable):
                yield from _outside(markers, start, end)

    def _matches(self, pattern: str, text: str) -> list[tuple[int, int]]:
        matches = _compile(pattern).finditer(text)
        deadline = time.thread_time() + self._seconds_left
        found: list[tuple[int, int]] = []
        while time.thread_time() < deadline:
            if (match := next(matches, None)) is None:
                self._seconds_left = deadline - time.thread_time()
                return found
            found.append(match.span())
            give_way()
        raise Invalid(
            f"The secret pattern {pattern!r} takes too long on this text, so the text could not be checked. "
            "Send less text, or ask an admin to make the pattern more specific."
        )


def _outside(markers: list[tuple[int, int]], start: int, end: int) -> Iterator[Span]:
    """The parts of a match that are not redacted already: a marker must survive a second pass."""
    index = bisect.bisect_right(markers, start, key=lambda marker: marker[1])
    while index < len(markers) and markers[index][0] < end:
        if start < markers[index][0]:
            yield Span(start, markers[index][0], "custom")
        start = markers[index][1]
        index += 1
    if start < end:
        yield Span(start, end, "custom")
