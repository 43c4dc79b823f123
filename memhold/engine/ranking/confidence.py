"""How likely it is that a memory answers the query, and not only shares its subject.

A logistic model of a few signals, fitted to manuals, decision records, tickets, notes and conversations at once, each
question asked with its answer stored and with it hidden. `python -m benchmarks.answers` measures it.
"""

import math
import re

import numpy as np

from memhold.engine.index.vault_index import VaultIndex
from memhold.engine.ranking.query import Query
from memhold.engine.ranking.scoring import Ranked
from memhold.engine.ranking.weights import FULL_SCORE

STRONG = 0.5

_BIAS = -4.3
# The memory has the query's words, the rare ones above all, or words near them in meaning.
_SAME_WORDS, _NEAR_WORDS = 1.5, 4.7
# One of its passages is near in meaning.
_MEANING = 2.7
# It scores well above the memories that come next. Without an answer, many on the subject score alike.
_LEAD = 2.9
# A long memory holds more of any query's words by chance.
_LENGTH = -3.8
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


class Confidence:
    """For the passages of one ranked pool."""

    def __init__(self, index: VaultIndex, ranked: Ranked, query: Query) -> None:
        self._index, self._ranked, self._query = index, ranked, query
        self._owners = index.memory_id[ranked.rows]
        earned = (points for name, points in ranked.points.items() if name != "favoured")
        self._scores = sum(earned, np.zeros(len(ranked.rows))) / FULL_SCORE
        self._background = self._rivals_score()

    def _rivals_score(self) -> float:
        """The mean score of the memories after the best. Those of its own session back it up, and are no rivals."""
        order = np.lexsort((-self._owners, -self._scores))
        order = order[np.sort(np.unique(self._owners[order], return_index=True)[1])]
        sessions = self._index.session[self._ranked.rows[order]]
        rivals = order[1:][(sessions[1:] != sessions[0]) | (sessions[1:] == 0)][:_RIVALS]
        return max(_UNRELATED, float(self._scores[rivals].sum()) / _RIVALS)

    def of(self, place: int, content: str) -> float:
        """From 0 to 1. `place` is that of the memory's best passage in the pool, and `content` its text."""
        ranked, own = self._ranked, self._owners == self._owners[place]
        if "title" in ranked.points and ranked.points["title"][place] > 0:
            return 1.0
        words = float(ranked.nearby_words[own].max(axis=0) @ ranked.word_shares)
        trust = float(ranked.trust[place])
        meaning = trust * float(ranked.cosine[own].max()) + (1 - trust) * words
        lead = math.log(max(float(self._scores[place]), 0.05) / self._background)
        row = ranked.rows[place]
        whole = self._index.start[row] == 0 and self._index.stop[row] >= len(content)
        passages = 1 if whole else max(2, len(content) / _PASSAGE_CHARACTERS)
        odds = _BIAS + _SAME_WORDS * float(ranked.nearby_coverage[own].max()) + _NEAR_WORDS * words
        odds += _MEANING * meaning + _LEAD * lead + _LENGTH * (1 - passages ** (-1 / 3))
        if self._query.asks_amount and not _AMOUNT.search(content):
            odds += _NO_AMOUNT
        likelihood = 1 / (1 + math.exp(-odds))
        # Many notes may hold the same answer, and then none has a lead.
        if ranked.coverage[place] > 0.999 and (whole or self._query.is_lookup):
            return max(likelihood, _SURE)
        # OPS-413 is no answer to a question about OPS-412, however near the model finds them.
        if self._query.only_identifiers or ranked.unknown_identifier:
            return min(likelihood, _DOUBTFUL)
        return likelihood
