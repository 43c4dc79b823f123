"""Why a result ranked where it did: the search's signals, in words and as bars."""

from collections.abc import Sequence
from typing import NamedTuple

from memhold.schemas.search import SearchResult

MEANINGS = {
    "words": "Similar words",
    "meaning": "Overall meaning",
    "keywords": "The query's own words",
    "heading": "Words in its title or tags",
    "subject": "Is about what the query names",
    "date": "Happened in the period asked for",
    "when": "Says when",
    "length": "Length",
    "context": "Memories around it match",
    "reply": "Answers a matching memory",
    "session": "Its session matches best",
    "title": "Exact title",
    "identifier": "Exact identifier",
    "verbatim": "The exact phrase",
    "favoured": "In the favoured namespace",
    "standing": "Type, age and pin",
    "feedback": "Agents' feedback",
}
_SMALLEST = 0.005


class Share(NamedTuple):
    meaning: str
    points: float
    percent: int


def explained(hit: SearchResult, hits: Sequence[SearchResult]) -> list[Share]:
    """Every result's bars have one scale, so that two results can be compared."""
    longest = max((abs(points) for other in hits for points in (other.signals or {}).values()), default=1)
    return [
        Share(MEANINGS.get(name, name), points, max(1, round(100 * abs(points) / longest)))
        for name, points in (hit.signals or {}).items()
        if abs(points) >= _SMALLEST
    ]
