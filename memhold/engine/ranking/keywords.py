"""BM25 over the readable passages, and the repair of small typos."""

import re
import string
from collections.abc import Iterable, Sequence

import numpy as np

from memhold.engine import analyzer
from memhold.engine.index.memory_table import Mask, Rows
from memhold.engine.index.readable import ReadableIndex, Term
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
            counts = term.counts.astype(np.float32)
            damping = readable.index.length.take(term.rows) * (_K1 * _B / readable.mean_length) + _K1 * (1 - _B)
            scores[term.rows] += counts * (term.idf / total * (_K1 + 1)) / (counts + damping)
    return scores


def holds(holders: Rows, rows: Rows) -> Mask:
    """Which of `rows` are among the `holders`, which ascend."""
    if not len(holders):
        return np.zeros(len(rows), np.bool_)
    found: Mask = holders.take(holders.searchsorted(rows), mode="clip") == rows
    return found


def holding(terms: Sequence[Term], rows: Rows) -> Mask:
    """A row for each of `rows`, and a column for each term."""
    return np.array([holds(term.rows, rows) for term in terms], np.bool_).reshape(len(terms), len(rows)).T


def coverage(terms: Sequence[Term], rows: Rows, beside: Rows) -> tuple[Floats, Floats]:
    """The share of the terms, by weight, that each of these rows holds: alone, and with its column of `beside`."""
    idf = np.array([term.idf for term in terms])
    shares = (idf / idf.sum()).astype(np.float32)
    held = holding(terms, np.concatenate((rows, beside.ravel()))).T.reshape(len(terms), 1 + len(beside), len(rows))
    return shares @ held[:, 0], shares @ held.any(axis=1)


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
        rows = rows[holds(term.rows, rows)]
    return rows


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
