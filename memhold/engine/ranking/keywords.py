"""BM25 over the readable passages, and the repair of small typos."""

import re
import string
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from memhold.engine import analyzer
from memhold.engine.index.readable import ReadableIndex, Term
from memhold.engine.index.vault_index import Mask, Rows
from memhold.engine.models.runner import Floats
from memhold.storage.interface import Tx
from memhold.storage.vault import search

# Milder than the textbook 1.2 and 0.75: passages are short, and a repeated word says little more than one.
_K1 = 0.9
_B = 0.4
_ENCLOSING_READ = 200


def bm25(readable: ReadableIndex, terms: Sequence[Term]) -> Floats:
    """A score for every row, scaled so that holding each term once in a passage of average length gives 1."""
    scores = np.zeros(readable.index.size, np.float32)
    total = sum(term.idf for term in terms)
    for term in terms:
        if len(term.rows):
            damping = readable.index.length[term.rows] * (_K1 * _B / readable.mean_length) + _K1 * (1 - _B)
            scores[term.rows] += term.counts * (term.idf / total * (_K1 + 1)) / (term.counts + damping)
    return scores


def holds(term: Term, rows: Rows) -> Mask:
    if not len(term.rows):
        return np.zeros(len(rows), np.bool_)
    found: Mask = term.rows.take(term.rows.searchsorted(rows), mode="clip") == rows
    return found


def coverage(terms: Sequence[Term], rows: Rows, *beside: Rows) -> Floats:
    """The share of the terms, by weight, that each of these rows holds, alone or with the rows `beside` it."""
    shares, together = np.zeros(len(rows), np.float32), np.concatenate((rows, *beside))
    total = sum(term.idf for term in terms)
    for term in terms:
        if len(term.rows) and len(rows):
            shares[holds(term, together).reshape(-1, len(rows)).any(axis=0)] += term.idf / total
    return shares


def enclosing(tx: Tx, readable: ReadableIndex, identifier: str) -> Rows:
    """The passages that hold the identifier inside a longer one, or broken at its dots and hyphens.

    So `parse_date` is in `test_parse_date`, and `t3.micro` in the `t3\\.micro` of escaped Markdown.
    """
    whole, *parts = analyzer.word_terms(identifier)
    if len(parts) < 2:
        return np.zeros(0, np.intp)
    broken = analyzer.terms(re.sub("[.-]", " ", identifier))
    rows = holding_all(readable.terms(tx, set(parts) & set(broken)).values())[-_ENCLOSING_READ:]
    ids = readable.index.id[rows].tolist()
    stored, phrase = search.terms_of(tx, ids), f" {' '.join(broken)} "
    return rows[np.array([whole in stored[n] or phrase in f" {stored[n]} " for n in ids], np.bool_)]


def holding_all(terms: Iterable[Term]) -> Rows:
    rarest_first = sorted(terms, key=lambda term: len(term.rows))
    rows = rarest_first[0].rows if rarest_first else np.zeros(0, np.intp)
    for term in rarest_first[1:]:
        rows = rows[holds(term, rows)]
    return rows


def best(scores: NDArray[np.floating], count: int) -> Rows:
    """The places of the highest scores, ascending. Ties go to the later place, never to chance."""
    if len(scores) <= count:
        return np.arange(len(scores))
    bar = np.partition(scores, -count)[-count]
    places = np.flatnonzero(scores >= bar)
    if len(places) > count:
        places = np.sort(places[np.argsort(scores[places], kind="stable")[-count:]])
    return places


def correction(tx: Tx, readable: ReadableIndex, word: str) -> str | None:
    """The word one slip of the finger away that most readable memories hold."""
    spellings: dict[str, str] = {}
    for spelling in _one_edit_from(analyzer.fold(word)):
        spellings.setdefault(analyzer.stem(spelling), spelling)
    found = readable.terms(tx, spellings.keys() - analyzer.STOP_WORDS, remember=False)
    held = [(term.idf, name) for name, term in found.items() if len(term.rows)]
    return spellings[min(held)[1]] if held else None


def _one_edit_from(word: str) -> Iterable[str]:
    letters = string.ascii_lowercase if word.isascii() else "абвгдежзиклмнопрстуфхцчшщыьэюя"
    splits = [(word[:k], word[k:]) for k in range(len(word) + 1)]
    yield from (left + right[1] + right[0] + right[2:] for left, right in splits if len(right) > 1)
    yield from (left + right[1:] for left, right in splits if right)
    yield from (left + letter + right for left, right in splits for letter in letters)
    yield from (left + letter + right[1:] for left, right in splits if right for letter in letters)
