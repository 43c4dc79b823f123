"""Adds the cross-encoder's opinion to the best hits. It changes their order, and never their `match`."""

from collections.abc import Sequence

from memhold.engine.models.reranker import Reranker
from memhold.engine.ranking.page import Hit
from memhold.engine.ranking.query import Query

# How many hits the cross-encoder reads. Each costs about as much as embedding a passage.
DEPTH = 20
# On its own it ranks worse than the other signals together, so it is one signal among them.
_WEIGHT = 10.0


def reranked(reranker: Reranker, query: Query, hits: Sequence[Hit]) -> list[Hit]:
    """The same hits, best first. It is slow, so hold no lock."""
    if query.terms and len(hits) > 1:
        for hit, score in zip(hits, reranker.scores(query.wording, list(map(_text, hits[:DEPTH]))), strict=False):
            hit.points["reranker"] = _WEIGHT * score
    return sorted(hits, key=lambda hit: -hit.score)


def _text(hit: Hit) -> str:
    title, passage = hit.memory.title, hit.memory.content[slice(*hit.span)]
    return passage if passage.startswith(title) else f"{title}\n{passage}"
