"""How likely it is that a memory answers the query, and not only shares its subject.

A logistic model of a few signals, fitted to manuals, decision records, tickets, notes and conversations at once, each
question asked with its answer stored and with it hidden. `python -m benchmarks.answers` measures it.
"""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memhold.engine.index.memory_table import MemoryTable, Rows
from memhold.engine.index.vault_index import VaultIndex
from memhold.engine.models.runner import Floats
from memhold.engine.ranking.query import Query
from memhold.engine.ranking.scoring import Ranked
from memhold.engine.ranking.weights import FULL_SCORE

STRONG = 0.5

_BIAS = -3.75
# The memory has the query's words, the rare ones above all, or words near them in meaning.
_SAME_WORDS, _NEAR_WORDS = 1.5, 4.4
# One of its passages is near in meaning.
_MEANING = 2.7
# It scores well above the memories that come next. Without an answer, many on the subject score alike.
_LEAD = 2.7
# A long memory holds more of any query's words by chance.
_LENGTH = -4.1
# It names the query's subject, but nothing else in it comes this near to the rest of the query: to what is asked.
_UNADDRESSED, _ADDRESSED_FROM = -15.0, 0.4
# The query asks how many, or for a port or a version, and the memory states no amount.
_NO_AMOUNT = -3.0

_AMOUNT = re.compile(
    r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w{3,5}(?:teen|ty)|hundred|thousand|million"
    r"|dozen|half|once|twice|few|couple|several|every|each|never|always|free|unlimited|latest|single"
    r"|(?:second|minute|hour|day|dai|night|week|month|quarter|year)(?:s|ly)?)\b",
    re.IGNORECASE,
)
_RIVALS = 5
# What an unrelated memory scores. It stands in for the rivals that a small vault lacks.
_UNRELATED = 0.25
_PASSAGE_CHARACTERS = 170
_SURE, _DOUBTFUL = 0.95, 0.45


def of(index: VaultIndex, ranked: Ranked, query: Query, places: Rows, contents: Sequence[str]) -> list[float]:
    """From 0 to 1, for the memories with these texts, whose best passages are at these places in the pool."""
    if not len(places):
        return []
    slots = index.owner.take(ranked.rows)
    scores = np.sum([points for name, points in ranked.points.items() if name != "favoured"], 0) / FULL_SCORE
    starts = np.append(0, (slots[1:] != slots[:-1]).nonzero()[0] + 1)
    groups = starts.searchsorted(places, "right") - 1

    def most(values: NDArray[Any]) -> NDArray[Any]:
        """For each memory, the most that any of its passages in the pool has."""
        return np.asarray(np.maximum(np.maximum.reduceat(values, starts)[groups], False))

    near_words = most(ranked.nearby_words) @ ranked.word_shares
    trust = ranked.trust[places]
    meaning = trust * most(ranked.cosine) + (1 - trust) * near_words
    lead = np.log(np.maximum(scores[places], 0.05) / _rivals_score(index.memories, slots, scores))
    whole = index.memories.count.take(slots[places]) == 1
    passages = np.where(whole, 1, np.maximum(2, np.array(list(map(len, contents))) / _PASSAGE_CHARACTERS))
    odds = _BIAS + _SAME_WORDS * most(ranked.nearby_coverage) + _NEAR_WORDS * near_words
    odds += _MEANING * meaning + _LEAD * lead + _LENGTH * (1 - passages ** (-1 / 3))
    odds -= trust * (_MEANING * ranked.excesses[0] + _NEAR_WORDS * ranked.excesses[1])
    if ranked.nearby_spare is not None:
        lacking = ~most(ranked.nearby_held)
        addressed = (most(ranked.nearby_spare) * lacking).max(axis=1)
        odds += _UNADDRESSED * np.maximum(_ADDRESSED_FROM - addressed, 0) * (lacking.any(axis=1) & (trust > 0))
    if query.asks_amount:
        odds += [0 if _AMOUNT.search(content) else _NO_AMOUNT for content in contents]
    likelihood = 1 / (1 + np.exp(-odds))

    # OPS-413 is no answer to a question about OPS-412, however near the model finds them.
    if query.only_identifiers or ranked.unknown_identifier:
        likelihood = likelihood.clip(max=_DOUBTFUL)
    # Many notes may hold all of the query's words, and then none has a lead.
    complete = (ranked.coverage[places] > 0.999) & (whole | query.is_lookup)
    likelihood[complete] = likelihood[complete].clip(min=_SURE)
    if "title" in ranked.points:
        likelihood[ranked.points["title"][places] > 0] = 1
    if query.only_period:
        likelihood[ranked.in_period[places]] = 1
    return list(likelihood.tolist())


def _rivals_score(table: MemoryTable, slots: NDArray[np.int32], scores: Floats) -> float:
    """The mean score of the memories after the best. Those of its own session back it up, and are no rivals."""
    order = np.lexsort((-table.id.take(slots), -scores))
    slots = slots[order]
    ranked = zip(slots.tolist(), table.session.take(slots).tolist(), scores[order].tolist(), strict=True)
    leader, own_session, _ = next(ranked)
    rivals: dict[int, float] = {}
    for slot, session, score in ranked:
        if slot != leader and (session != own_session or not session) and len(rivals) < _RIVALS:
            rivals.setdefault(slot, score)
    return max(_UNRELATED, sum(rivals.values()) / _RIVALS)
