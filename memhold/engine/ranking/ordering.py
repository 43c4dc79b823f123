"""Of two search hits that conflict and match about equally, the later one is shown first."""

from collections.abc import Mapping, Sequence

from memhold.engine.ranking.page import Hit
from memhold.engine.ranking.weights import FULL_SCORE

# Notes that differ in one value score this far apart by chance. A query that names the old value opens a wider gap.
NEAR_TIE = 0.1
_JUST_BELOW = 0.0002


def later_first(hits: Sequence[Hit], conflicts: Mapping[int, Sequence[int]]) -> list[Hit]:
    """The same hits, best first. What the earlier one loses shows as the signal `conflict`."""
    if not conflicts:
        return list(hits)
    later: dict[int, Hit] = {}
    for hit in sorted(hits, key=lambda hit: (hit.memory.occurred_at, hit.memory.id), reverse=True):
        leads = [hit.score - later[other].score for other in conflicts.get(hit.memory.id, ()) if other in later]
        if close := [lead for lead in leads if 0 <= lead <= NEAR_TIE]:
            hit.points["conflict"] = -(max(close) + _JUST_BELOW) * FULL_SCORE
        later[hit.memory.id] = hit
    return sorted(hits, key=lambda hit: -hit.score)
