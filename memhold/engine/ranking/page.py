"""From a ranked pool to the hits that are shown: judged strong or weak, without noise, and without repeats."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from memhold.engine import analyzer
from memhold.engine.excerpts.excerpt import Passage
from memhold.engine.index.vault_index import VaultIndex
from memhold.engine.models.runner import unit
from memhold.engine.ranking import confidence
from memhold.engine.ranking.confidence import STRONG
from memhold.engine.ranking.query import Query
from memhold.engine.ranking.scoring import Ranked
from memhold.engine.ranking.weights import FULL_SCORE, WEIGHTS
from memhold.schemas.search import Match
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import memories

# The evidence from which a passage is on the query's subject.
ON_TOPIC = 0.44
# The best of many unrelated passages is nearer by chance than the best of a few. So the model's evidence counts
# from 0.30 among 60 passages or fewer, 0.35 among 600, 0.40 among 6,000, and from ON_TOPIC among 40,000 or more.
_BAR_BY_LOG_SIZE = ((1.8, 4.6), (0.30, ON_TOPIC))
_NOISE = 0.2
_SHARE_OF_BEST = 0.45
_NEAR_IN_MEANING = 0.45
_ALIKE = 0.9
_LOOK_ALIKES_SHOWN = 2
_SPARE = 4
_NEGATIONS = frozenset(
    analyzer.terms("no not never nor cannot dont doesnt didnt isnt arent wasnt wont cant without off")
)


@dataclass(slots=True)
class Hit:
    """`span` is the passage that matched best, at `row` of the index. `repeats` are left out for saying the same.

    `evidence` is how sure it is that the memory is on the query's subject, and `confidence` that it has the answer.
    `terms` and `passages` guide its excerpt.
    """

    memory: Memory
    span: tuple[int, int]
    points: dict[str, float]
    evidence: float
    confidence: float
    repeats: list[int] = field(default_factory=list)
    terms: Mapping[str, float] = field(default_factory=dict)
    row: int = 0
    passages: Sequence[Passage] = ()

    @property
    def score(self) -> float:
        return sum(self.points.values()) / FULL_SCORE

    @property
    def match(self) -> Match:
        return "strong" if self.confidence >= STRONG else "weak"

    @property
    def on_topic(self) -> bool:
        return self.evidence >= ON_TOPIC or self.confidence >= STRONG


def overall(hits: Sequence[Hit]) -> Match:
    return "strong" if any(hit.match == "strong" for hit in hits) else "weak" if hits else "none"


def evidence_of(ranked: Ranked, query: Query) -> np.ndarray:
    """How sure it is that each passage is about the query. Unlike a score, it means the same from query to query."""
    bar = np.interp(np.log10(max(ranked.among, 1)), *_BAR_BY_LOG_SIZE)
    by_model = np.minimum(_nearness(ranked) * (ON_TOPIC / bar), 0.99)
    evidence = np.maximum(by_model, ranked.coverage * (0.65 + 0.2 * (1 - ranked.trust)))
    if "title" in ranked.points:
        evidence[ranked.points["title"] > 0] = 1
    if "identifier" in ranked.points:
        evidence = np.maximum(evidence, (2 * ranked.points["identifier"] / WEIGHTS["identifier"]).clip(max=1))
    if query.only_identifiers:  # OPS-413 is no answer to OPS-412
        evidence = np.where(ranked.coverage > 0.999, evidence, evidence.clip(max=ON_TOPIC - 0.01))
    return np.asarray(evidence)


def _nearness(ranked: Ranked) -> np.ndarray:
    words = np.maximum(ranked.words, ranked.cosine * (ranked.words == 0))
    return np.asarray((ranked.cosine + words) / 2 * ranked.trust)


def candidates(tx: Tx, index: VaultIndex, ranked: Ranked, query: Query, limit: int) -> list[Hit]:
    """The best passage of each memory worth showing, best first, with a few to spare."""
    if not len(ranked.rows):
        return []
    totals = sum(ranked.points.values(), np.zeros(len(ranked.rows)))
    evidence = evidence_of(ranked, query)
    owners = index.memory_ids(ranked.rows)
    order = np.lexsort((-owners, -totals))
    order = order[_worth_showing(ranked, query, totals, evidence)[order]]
    firsts: dict[int, int] = {}
    for owner, place in zip(owners[order].tolist(), order.tolist(), strict=True):
        firsts.setdefault(owner, place)
    order = np.array(list(firsts.values()), np.intp)
    shown, repeats = _without_repeats(tx, index, ranked.rows[order], query, limit + _SPARE)
    order = order[list(shown)]
    confidences = confidence.of(index, ranked, query, order, [memory.content for memory in shown.values()])
    points = {name: values[order].tolist() for name, values in ranked.points.items()}
    rows = ranked.rows[order]
    spans = zip(index.start[rows].tolist(), index.stop[rows].tolist(), strict=True)
    details = zip(shown.values(), spans, evidence[order].tolist(), rows.tolist(), strict=True)
    return [
        Hit(
            memory,
            span,
            {name: values[k] for name, values in points.items() if values[k]},
            on_topic,
            confidences[k],
            repeats=repeats.get(memory.id, []),
            row=row,
        )
        for k, (memory, span, on_topic, row) in enumerate(details)
    ]


def _worth_showing(ranked: Ranked, query: Query, totals: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    near = ranked.cosine * ranked.trust >= _NEAR_IN_MEANING
    complete = ranked.coverage > 0.999
    if query.is_lookup and complete.any():
        if query.identifiers or all(word[0].isupper() for word in query.words):
            return np.asarray(complete | (evidence == 1))  # any name is near any other in meaning
        return np.asarray(complete | (evidence == 1) | near | (ranked.coverage >= 0.4))
    exact = sum(ranked.points.get(name, 0) for name in ("title", "identifier"))
    related = (_nearness(ranked) >= _NOISE) | (evidence >= ON_TOPIC) | (ranked.coverage > 0) | ranked.in_period
    related |= (ranked.points["context"] > 0) & (evidence.max() >= ON_TOPIC)
    return np.asarray(related & ((totals >= _SHARE_OF_BEST * (totals - exact).max()) | (evidence >= ON_TOPIC)))


def _without_repeats(
    tx: Tx, index: VaultIndex, rows: np.ndarray, query: Query, count: int
) -> tuple[dict[int, Memory], dict[int, list[int]]]:
    """The memories to show, by their places in `rows`, and for each the ids of those that only repeat it.

    Memories that look alike but differ in a word or a number are never hidden. Beyond two they yield to other hits.
    """
    ids = index.memory_ids(rows).tolist()
    vectors = unit(index.vectors_of(tx, rows)) if index.vectors else np.zeros((len(rows), 0), np.float32)
    near = vectors[:count] @ vectors[:count].T >= _ALIKE
    if np.count_nonzero(near) == np.count_nonzero(near.diagonal()):
        loaded = memories.get_many(tx, ids[:count])
        return {place: loaded[memory_id] for place, memory_id in enumerate(ids[:count])}, {}
    alike = vectors @ vectors.T >= _ALIKE
    loaded = memories.get_many(tx, ids)
    shown: dict[int, Memory] = {}
    yielding: dict[int, Memory] = {}
    repeats: dict[int, list[int]] = {}
    for place, memory_id in enumerate(ids):
        memory = loaded[memory_id]
        peers = [peer for k, peer in (shown | yielding).items() if alike[place, k]]
        if original := next((peer for peer in peers if _repeats(memory, peer, query)), None):
            repeats.setdefault(original.id, []).append(memory_id)
        else:
            (yielding if len(peers) >= _LOOK_ALIKES_SHOWN else shown)[place] = memory
        if len(shown) == count:
            break
    room = max(0, count - _SPARE - len(shown))
    return dict(sorted([*shown.items(), *list(yielding.items())[:room]])), repeats


def _repeats(memory: Memory, original: Memory, query: Query) -> bool:
    """Whether it has no word of substance that the other lacks, and they agree in numbers, negation and standing."""
    if len(memory.content) > 4000 or len(original.content) > 4000 or memory.superseded_by != original.superseded_by:
        return False
    own, other = (set(analyzer.terms(f"{m.title} {m.content}")) for m in (memory, original))
    if any(term in _NEGATIONS or not term.isalpha() for term in own ^ other):
        return False
    return own - other <= analyzer.STOP_WORDS - set(query.terms)


def settle(hits: list[Hit], query: Query, standing: Mapping[int, float]) -> list[Hit]:
    """Adds the signals that need the memory itself, and sorts."""
    phrase = query.text.strip(" \"'`?")
    verbatim = re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)", re.IGNORECASE) if query.is_lookup and phrase else None
    for hit in hits:
        memory = hit.memory
        hit.points["standing"] = WEIGHTS["standing"] * standing[memory.id]
        if verbatim and (verbatim.search(memory.content, *hit.span) or verbatim.search(memory.title)):
            hit.points["verbatim"] = WEIGHTS["verbatim"]
    return sorted(hits, key=lambda hit: (-hit.score, -hit.memory.occurred_at, -hit.memory.id))
