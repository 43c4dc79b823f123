"""The part of a memory that shows why it was found."""

import re
from collections.abc import Collection

from memhold.engine import analyzer

WIDTH = 400
# With no word in common there is no telling where in the passage the match lies, so all of it is shown.
_WHOLE_PASSAGE = 900
_LEAD = 100
_SENTENCE_END = re.compile(r"[.!?]\s+|[。！？]|\n\s*")


def snippet(content: str, span: tuple[int, int], terms: Collection[str]) -> str:
    """A short memory whole; of a longer one, the stretch of the passage `span` that holds most of the terms."""
    if len(content) <= WIDTH:
        return content
    low, high = span
    wanted = set(terms)
    marks = [
        (low + word.start() + _offset(word[0], shared), shared)
        for word in analyzer.words(content[low:high])
        if (shared := wanted.intersection(analyzer.word_terms(word[0])))
    ]
    if high - low > WIDTH and marks:
        reach = WIDTH - _LEAD

        def held(first: int) -> int:
            return len(set().union(*(shared for at, shared in marks if first <= at < first + reach)))

        first = max((at for at, _ in marks[:100]), key=held)
        low = _opening(content, max(low, min(first - _LEAD, high - WIDTH)), first) if first - low > _LEAD else low
        high = min(high, low + WIDTH)
    high = min(high, low + _WHOLE_PASSAGE)
    if high < span[1] and (gap := content.rfind(" ", high - 30, high)) > 0:
        high = gap
    return f"{'…' if low else ''}{content[low:high].strip()}{'…' if content[high : high + 80].strip() else ''}"


def _offset(word: str, shared: Collection[str]) -> int:
    """A run of an unspaced script may be a whole paragraph."""
    return max(0, min(word.find(term) for term in shared)) if analyzer.is_unspaced(word) else 0


def _opening(content: str, earliest: int, latest: int) -> int:
    """Where a sentence starts between the two, or else a word."""
    if found := _SENTENCE_END.search(content, earliest, latest):
        return found.end()
    return content.find(" ", earliest, latest) + 1 or earliest
