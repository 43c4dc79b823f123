"""Cuts a memory into passages, the unit that is indexed, embedded and scored.

The cut depends on the text alone, not on a model's tokenizer: a save does not wait for the model, and a change of
model keeps the keyword index.
"""

import re
from bisect import bisect_left

from memhold.pacing import give_way

# About one match per sub-word token: a run of up to eight ASCII letters, up to three digits, or any other sign.
_PIECE = re.compile(r"[A-Za-z]{1,8}|[0-9]{1,3}|\S")
_BREAKS = (re.compile(r"\n\s*\n\s*"), re.compile(r"[.!?]\s+|[。！？]\s*|\n\s*"), re.compile(r"\s+"))

_CODE_SIGNS = re.compile(r"[_(){}\[\]=<>;]")

# Small sentence models are trained on 128 to 256 tokens.
MAX_PIECES = 128
# One fact drowns among several unrelated sentences, so long prose is cut finer. Lines of code mean little apart.
_PROSE_PIECES = 48
# A cut inside a sentence repeats this much, so that the words on either side of it still meet in one passage.
_OVERLAP = 12


def split(text: str) -> list[tuple[int, int]]:
    """The start and end of each passage: at least one, and together they cover all but white space.

    The first is as long as the model allows, since an opening often gives the gist, and may overlap the next few.
    """
    wide = _cut(text, 0, len(text), MAX_PIECES) if len(text) > MAX_PIECES else [(0, len(text))]
    if len(wide) == 1:
        return wide
    spans = []
    for start, stop in wide:
        give_way()
        spans += [(start, stop)] if is_code(text[start:stop]) else _cut(text, start, stop, _PROSE_PIECES)
    return [wide[0], *spans[1:]]


def is_code(text: str) -> bool:
    return len(_CODE_SIGNS.findall(text)) > max(2, len(text) / 40)


def _cut(text: str, start: int, stop: int, most: int) -> list[tuple[int, int]]:
    pieces = [found.start() for found in _PIECE.finditer(text, start, stop)]
    spans: list[tuple[int, int]] = []
    first = 0
    while len(pieces) - first > most:
        end, mid_sentence = _best_break(text, pieces[first + most // 2], pieces[first + most])
        spans.append((pieces[first] if spans else start, end))
        first = bisect_left(pieces, end)
        if mid_sentence:
            gap = _BREAKS[-1].search(text, pieces[first - _OVERLAP], end)
            first = bisect_left(pieces, gap.end()) if gap else first - _OVERLAP
    spans.append((pieces[first] if spans else start, stop))
    return spans


def _best_break(text: str, low: int, high: int) -> tuple[int, bool]:
    """The last paragraph end between `low` and `high`, else the last sentence end, else the last space."""
    for pattern in _BREAKS:
        ends = [found.end() for found in pattern.finditer(text, low, high)]
        if ends:
            return ends[-1], pattern is _BREAKS[-1]
    return high, True
