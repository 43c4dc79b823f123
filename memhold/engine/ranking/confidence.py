"""How likely it is that a memory answers the query, and not only shares its subject.

A logistic model of a few signals, fitted to manuals, decision records, tickets, notes and conversations at once, each
question asked with its answer stored and with it hidden. `python -m benchmarks.answers` measures it.
"""

import re
from collections.abc import Sequence

import numpy as np

from memhold.engine.index.vault_index import Rows, VaultIndex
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
    rows, owners = ranked.rows[places], index.memory_id[ranked.rows]
    scores = np.sum([points for name, points in ranked.points.items() if name != "favoured"], 0) / FULL_SCORE
    own = owners[places, None] == owners  # for each memory, its passages in the pool

    near_words = (own[:, :, None] * ranked.nearby_words).max(axis=1) @ ranked.word_shares
    trust = ranked.trust[places]
    meaning = trust * (own * ranked.cosine).max(axis=1) + (1 - trust) * near_words
    lead = np.log(np.maximum(scores[places], 0.05) / _rivals_score(index, ranked.rows, scores))
    whole = index.first[rows] == index.last[rows]
    passages = np.where(whole, 1, np.maximum(2, np.array(list(map(len, contents))) / _PASSAGE_CHARACTERS))
    odds = _BIAS + _SAME_WORDS * (own * ranked.nearby_coverage).max(axis=1) + _NEAR_WORDS * near_words
    odds += _MEANING * meaning + _LEAD * lead + _LENGTH * (1 - passages ** (-1 / 3))
    if ranked.nearby_spare is not None:
        lacking = ~(own[:, :, None] & ranked.nearby_held).any(axis=1)
        addressed = ((own[:, :, None] * ranked.nearby_spare).max(axis=1) * lacking).max(axis=1)
        odds += _UNADDRESSED * (_ADDRESSED_FROM - addressed).clip(0) * (lacking.any(axis=1) & (trust > 0))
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


def _rivals_score(index: VaultIndex, rows: Rows, scores: Floats) -> float:
    """The mean score of the memories after the best. Those of its own session back it up, and are no rivals."""
    owners = index.memory_id[rows]
    order = np.lexsort((-owners, -scores))
    order = order[np.sort(np.unique(owners[order], return_index=True)[1])]
    sessions = index.session[rows[order]]
    rivals = order[1:][(sessions[1:] != sessions[0]) | (sessions[1:] == 0)][:_RIVALS]
    return max(_UNRELATED, float(scores[rivals].sum()) / _RIVALS)
