"""Turns text into index terms. It runs in Python, not in the database, so that every back end ranks alike.

A term holds only lower-case letters, digits, non-ASCII signs and, never at its start, `_`. Terms are stored, so a
change to what this module returns for a text needs a schema migration that indexes every memory again.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

# Scripts written without spaces, or that glue particles to words: Thai, Lao, Burmese, Khmer, kana, Han, Hangul.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
# `\w` leaves out combining marks, which would cut decomposed accents and Indic words apart.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_RUN = rf"(?:[^\W{_UNSPACED}]|[{_MARKS}])+"
_WORD = re.compile(rf"[{_UNSPACED}]+|{_RUN}(?:(?:[-./\\@'’]|::|:(?=\d)){_RUN})*(?:(?:\+\+|#)(?!\w))?")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_CLITIC = re.compile(r"['’](?:s|d|m|ll|re|ve)$|['’]", re.IGNORECASE)
# From the outside in: a path's segments, a dotted name's members, an identifier's words, a word's humps and digits.
_JOINTS = (
    re.compile(r"[/\\@]|:+"),
    re.compile(r"\."),
    re.compile(r"[-_]+"),
    re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])"),
)
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[-./\\@:_]+(?=\d)")
_SEPARATORS = re.compile(r"[-./\\@:_]+")
_IDENTIFIER = re.compile(r"[^\W\d][-._]?\d|\d[-./:]\d|\w[_/\\@]\w|::|[a-z][A-Z]|\w\w\.[a-z]|\+\+|#|\d[A-Za-z]+\d")
_MAX_TERM = 80

STOP_WORDS = frozenset(
    """a about above after again against all also am an and any are arent as at be because been before being below
    between both but by can cant could couldnt did didnt do does doesnt doing dont down during each few for from further
    had hadnt has hasnt have havent having he her here hers herself him himself his how i if in into is isnt it its
    itself just me might more most much must my myself no nor not of off on once only or other our ours ourselves out
    over own same shall she should shouldnt so some such than that the their theirs them themselves then there these
    they this those through to too under until up us very was wasnt we were werent what when where which while who whom
    whose why will with wont would wouldnt you your yours yourself yourselves""".split()  # noqa: SIM905
)


def words(text: str) -> Iterator[re.Match[str]]:
    """Each word, compound identifier or run of an unspaced script, with its place in the text."""
    return _WORD.finditer(text)


def terms(text: str) -> list[str]:
    """Every term of the text in order, stop words included: a query may consist of nothing else."""
    return [term for word in _WORD.findall(text) for term in word_terms(word)]


def word_terms(word: str) -> tuple[str, ...]:
    """The whole word's term first, then those of its parts: `getUser` gives `getus`, `get` and `user`."""
    return _cached_terms(word) if len(word) <= _MAX_TERM else _terms(word)


def whole_terms(word: str) -> tuple[str, ...]:
    """The terms that a text must all hold to hold the word: one, or each pair of characters of an unspaced script."""
    found = word_terms(word)
    return found[: max(1, len(found) // 2) if is_unspaced(word) else 1]


def _terms(word: str) -> tuple[str, ...]:
    word = unicodedata.normalize("NFKC", word)
    if is_unspaced(word):
        return (*(a + b for a, b in pairwise(word)), *word)
    found = [word := _CLITIC.sub("", word)]
    if not (word.isalpha() and word[1:].islower()):
        level = [word]
        for joint in _JOINTS:
            level = [part for piece in level for part in joint.split(piece) if part]
            found += level
    return tuple(dict.fromkeys(term for piece in dict.fromkeys(found) if (term := _term(piece))))


_cached_terms = lru_cache(maxsize=8192)(_terms)


def _term(piece: str) -> str:
    """Separators vanish, so `OPS-412` is `ops412`, except between digits, so that 1.2.3 is not 12.3."""
    folded = fold(piece)
    if not folded.isalnum():
        folded = "_".join(_SEPARATORS.sub("", part) for part in _BETWEEN_DIGITS.split(folded))
        folded = re.sub(r"[^\w\x80-\U0010ffff]", "", folded.replace("++", "_plus").replace("#", "_sharp"))
    return stem(folded.lstrip("_"))[:_MAX_TERM]


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).lower().translate(_PLAIN_LETTERS)


def stem(folded: str) -> str:
    if folded in STOP_WORDS or not folded.isalpha():
        return folded
    return str(_stemmer("russian" if "а" <= folded[0] <= "я" else "english").stem_word(folded))


@cache
def _stemmer(language: str) -> Any:
    from py_rust_stemmers import SnowballStemmer

    return SnowballStemmer(language)


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED.match(word) is not None


def is_identifier(word: str) -> bool:
    """Whether a word is a name for machines (a ticket, path, version, hash or symbol), for which no synonym will do."""
    return _IDENTIFIER.search(word) is not None
