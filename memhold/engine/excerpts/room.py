"""Shares a reply's room among its results: passages for the best, and a line for the rest."""

import math
from collections.abc import Sequence

from memhold.engine.excerpts.excerpt import SHORT

# Characters for the snippets of a reply with ten results.
REPLY = 4900
LINE = 150
_MOST_FOR_ONE = 2800
# A result that scores this much below the best gets about a third of its share.
_SCORE_GAP = 0.12


def shared(behind: Sequence[float], lengths: Sequence[int], room: int) -> list[int]:
    """The characters for each result, from how far its score is `behind` the best.

    A short memory is given its whole length. However many there are, a third of the room is kept for the long ones.
    """
    rooms = [length if length <= SHORT else LINE for length in lengths]
    spare = max(room // 3, room - sum(rooms[:10]))
    claims = {
        k: math.exp(-gap / _SCORE_GAP) / (k + 1) ** 0.5 + 1e-9 for k, gap in enumerate(behind) if lengths[k] > SHORT
    }
    # Short memories keep their claims, so that a poor match among good short ones stays a line.
    others = sum(math.exp(-gap / _SCORE_GAP) for k, gap in enumerate(behind) if k not in claims) / 4
    for k in list(claims):
        share = int(spare * claims[k] / (sum(claims.values()) + others))
        rooms[k] = min(LINE + share, lengths[k], _MOST_FOR_ONE)
        spare -= rooms[k] - LINE
        del claims[k]
    return rooms
