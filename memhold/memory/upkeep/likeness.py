"""Whether two memories say the same thing. Closeness in meaning is not enough: "port 80" is close to "port 81"."""

from dataclasses import dataclass

import numpy as np

from memhold.engine.contradictions.language.grammar import Part
from memhold.engine.contradictions.language.tokens import tokenize
from memhold.storage.vault.pairs import Brief

_SAME_MEANING = 0.88
_WORDS_WITH_MEANING = 0.5
_WORDS_ALONE = 0.9
_NOT_WORTH_READING = 0.7
_SIZE_RATIO = 0.9


@dataclass(frozen=True, slots=True)
class _Wording:
    words: frozenset[str]
    values: frozenset[str]
    particulars: frozenset[str]  # names, and words such as "staging"
    denials: int


def repeats(one: Brief, other: Brief, vectors: tuple[bytes | None, bytes | None]) -> bool:
    """Without both vectors, only near copies are found."""
    cosine = _cosine(*vectors)
    if cosine is not None and cosine < _NOT_WORTH_READING:
        return False
    read_whole = all(len(brief.opening.encode()) == brief.size for brief in (one, other))
    if not read_whole and min(one.size, other.size) < _SIZE_RATIO * max(one.size, other.size):
        return False
    ours, theirs = _wording(one), _wording(other)
    if ours.values != theirs.values or ours.denials != theirs.denials:
        return False
    if ours.particulars - theirs.words and theirs.particulars - ours.words:
        return False
    shared = len(ours.words & theirs.words) / max(1, len(ours.words | theirs.words))
    if cosine is None or not read_whole:
        return shared >= _WORDS_ALONE
    return shared >= _WORDS_ALONE or (cosine >= _SAME_MEANING and shared >= _WORDS_WITH_MEANING)


def _cosine(one: bytes | None, other: bytes | None) -> float | None:
    if not one or not other:
        return None
    a, b = (np.frombuffer(vector, np.int8).astype(np.float32) for vector in (one, other))
    return float(a @ b / max(float(np.sqrt((a @ a) * (b @ b))), 1e-9))


def _wording(brief: Brief) -> _Wording:
    tokens = tokenize(brief.opening)
    words = [token for token in tokens if token.part is Part.WORD]
    particular = (
        token
        for token in words
        if (token.name and token is not tokens[0]) or token.category or "selector" in token.traits
    )
    return _Wording(
        frozenset(token.key for token in words),
        frozenset(token.key for token in tokens if token.part is Part.VALUE),
        frozenset(token.key for token in particular),
        sum(token.part is Part.NEGATION or bool(token.opposite) for token in tokens),
    )
