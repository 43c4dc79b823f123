"""Picks the highest of many scores, without sorting them."""

import numpy as np
from numpy.typing import NDArray

from memhold.engine.index.memory_table import Mask, Rows

_SAMPLE_STEP = 61


def best(scores: NDArray[np.floating], count: int) -> Rows:
    """The places of the highest scores, ascending. Ties go to the later place, never to chance."""
    if len(scores) <= count:
        return np.arange(len(scores))
    ordered = scores.copy()
    ordered.partition(-count)
    places: Rows = (scores >= ordered[-count]).nonzero()[0]
    if len(places) > count:
        places = places[scores[places].argsort(kind="stable")[-count:]]
        places.sort()
    return places


def leading(scores: NDArray[np.floating], allowed: Mask, count: int) -> Rows:
    """Allowed places, ascending, among which are the `count` best and all that tie with them.

    A sample sets a bar that about twice as many pass. It decides how long this takes, but never which are the best.
    """
    sampled = 2 * count // _SAMPLE_STEP + 16
    if len(scores) > 2 * sampled * _SAMPLE_STEP:
        sample = scores[::_SAMPLE_STEP][allowed[::_SAMPLE_STEP]]
        if len(sample) > sampled:
            sample.partition(-sampled)
            places: Rows = ((scores >= sample[-sampled]) & allowed).nonzero()[0]
            if len(places) >= count:
                return places
    return allowed.nonzero()[0]


def best_allowed(scores: NDArray[np.floating], allowed: Mask, count: int) -> Rows:
    places = leading(scores, allowed, count)
    return places[best(scores[places], count)]
