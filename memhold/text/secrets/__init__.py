"""Finds secrets in text and replaces each with `[redacted: KIND]`.

Every detector first looks for a literal cue, and compiles its expressions only when it has seen one: a plain note costs
microseconds, and importing this package costs almost nothing.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from memhold.pacing import paced
from memhold.text import scanning
from memhold.text.secrets import assignments, blocks, custom, providers
from memhold.text.secrets.custom import check_pattern
from memhold.text.secrets.spans import Span, compiled

__all__ = ["Redaction", "check_pattern", "redact"]

# A replacement can lay bare a secret that was glued to the one replaced, so the result is scanned again.
_MAX_PASSES = 4
_COLOUR = r"\x1b\[[0-9;:]{0,40}[mK]"


class Redaction(NamedTuple):
    """`kinds` names what was replaced, each kind once, in order of appearance. It is empty if `text` is unchanged."""

    text: str
    kinds: tuple[str, ...]


def redact(text: str, extra: Sequence[str] = ()) -> Redaction:
    """Replace the secrets in `text`, and whatever the RE2 expressions in `extra` match.

    Raises `Invalid` if one of `extra` is malformed or takes too long: text that was not checked must not be stored.
    """
    kinds: dict[str, None] = {}
    patterns = custom.Patterns(extra)
    for _ in range(_MAX_PASSES):
        spans = _find(text, patterns)
        if "\x1b" in text:
            spans += _behind_colours(text, patterns)
        if not spans:
            break
        text = _replace(text, spans, kinds)
    return Redaction(text, tuple(kinds))


def _find(text: str, patterns: custom.Patterns) -> list[Span]:
    lowered = text.lower()
    return [*blocks.find(text, lowered), *providers.find(text), *assignments.find(text, lowered), *patterns.find(text)]


def _behind_colours(text: str, patterns: custom.Patterns) -> list[Span]:
    """A terminal's colour codes can split a secret or part it from its name, so the text is read without them too."""
    pieces, done = [], 0  # text and colour codes in turn
    for code in scanning.finditer(compiled(_COLOUR), text):
        pieces += [text[done : code.start()], code[0]]
        done = code.end()
    pieces.append(text[done:])
    ends = list(accumulate(map(len, pieces[::2])))
    skipped = [0, *accumulate(map(len, pieces[1::2]))]
    return [
        Span(start + skipped[bisect_right(ends, start)], end + skipped[bisect_left(ends, end)], kind)
        for start, end, kind in _find("".join(pieces[::2]), patterns)
    ]


def _replace(text: str, spans: list[Span], kinds: dict[str, None]) -> str:
    """Overlapping spans become one, named for the first; of two that start together, for the more specific detector."""
    pieces = []
    done = 0
    for span in paced(sorted(spans, key=lambda span: span.start)):
        if span.start >= done:
            pieces += [text[done : span.start], f"[redacted: {span.kind}]"]
            kinds[span.kind] = None
        done = max(done, span.end)
    return "".join([*pieces, text[done:]])
