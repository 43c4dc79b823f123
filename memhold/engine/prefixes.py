"""Arabic and Hebrew write articles, conjunctions and prepositions as part of the next word.

The index holds words as they are written. A query's word stands for all of its forms, so no vault is indexed again.
"""

from typing import NamedTuple


class _Script(NamedTuple):
    """`removable` are the prefixes taken off a query's word. A lone Arabic letter is too often part of the word."""

    first: str
    last: str
    prefixes: list[str]
    removable: list[str]


_SHORTEST = 3
_ARABIC_ARTICLES = [before + article for before in ("", "و", "ف") for article in ("ال", "بال", "كال", "لل")]
_HEBREW = [
    conjunction + rest
    for conjunction in ("", "ו", "ש", "וש", "כש")
    for rest in ("", "ה", "ב", "ל", "כ", "מ", "מה")
    if conjunction or rest
]
_SCRIPTS = (
    _Script("\u0621", "\u064a", [*_ARABIC_ARTICLES, "و", "ف", "ب", "ل", "ك", "وب", "ول"], _ARABIC_ARTICLES),
    _Script("\u05d0", "\u05ea", _HEBREW, _HEBREW),
)


def forms(term: str) -> list[str]:
    """The term with and without each prefix. Empty for a term in another script."""
    script = next((script for script in _SCRIPTS if script.first <= term[:1] <= script.last), None)
    if script is None or len(term) < _SHORTEST:
        return []
    bare = [term, *(term.removeprefix(prefix) for prefix in script.removable)]
    stems = [stem for stem in dict.fromkeys(bare) if len(stem) >= _SHORTEST]
    return list(dict.fromkeys(prefix + stem for stem in stems for prefix in ("", *script.prefixes)))
