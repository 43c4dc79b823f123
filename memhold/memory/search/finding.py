"""Finds the memories that match a request, best first. `results.py` turns them into a reply."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np

from memhold.auth.principals import Principal
from memhold.engine.excerpts.excerpt import SHORT
from memhold.engine.index.filtering import selected
from memhold.engine.index.memory_table import Mask, among
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.models.model import Embedding, Model
from memhold.engine.ranking import aliases, page, reranking, scoring, top
from memhold.engine.ranking import query as queries
from memhold.engine.ranking.ordering import later_first
from memhold.engine.ranking.page import Hit
from memhold.engine.ranking.query import Query
from memhold.engine.ranking.scoring import Ranking
from memhold.engine.ranking.weights import FULL_SCORE, Weights
from memhold.errors import Unavailable
from memhold.memory.conflicts.hints import conflicting_ids
from memhold.memory.core import fading
from memhold.memory.core.filters import selection_of, zone_name
from memhold.memory.core.services import Services
from memhold.periods import zone
from memhold.schemas.search import SearchRequest
from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import memories
from memhold.storage.vault import search as stored

LONGEST_PAGE = 100
LONGEST_QUERY = 2000
# A search embeds this many waiting passages itself, so that what was just saved is found by meaning too.
_EMBEDDED_IN_SEARCH = 160
_EMBEDDING_SECONDS = 3.0
_EMBEDDING_STEP = 16
# For this many of the best hits, up to so many passages are offered to the excerpt.
_LOOKED_INTO, _PASSAGES = 5, 12


@dataclass(frozen=True, slots=True)
class Answer:
    """The hits of one query, best first."""

    query: Query
    hits: list[Hit]
    unknown_words: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class Found:
    """`hits` are those of all the answers, taken in turn.

    `searched` counts the memories that passed the filters. `degraded` says why some could not be ranked in full.
    """

    answers: list[Answer]
    hits: list[Hit]
    conflicts: Mapping[int, list[int]]
    selection: Selection
    searched: int
    degraded: str | None


def find(services: Services, principal: Principal, request: SearchRequest, weights: Weights) -> Found:
    engine, tenant_id, now = services.search, principal.tenant.id, services.clock()
    where = zone(zone_name(principal, request))
    asked = [queries.parse(text[:LONGEST_QUERY], now, where) for text in request.all_queries]
    model = engine.embedder.ready_model()

    # The model runs on another core during the first of two short reads, so that it holds up nobody else.
    ahead = engine.embed_ahead(model, [query.wording for query in asked if query.terms]) if model else None
    with engine.reading(tenant_id, principal.access.end_user) as (tx, index):
        selection = selection_of(tx, principal, request, now)
        readable = ReadableIndex.of(index, selection.namespaces)
        for query in asked:
            queries.repair(tx, readable, query, model)
            index.postings(tx, scoring.terms_needed(query))
        allowed, filtered_in = selected(tx, readable, selection), readable
        unembedded = len(readable.unembedded)
        waiting = index.id[readable.unembedded[:_EMBEDDED_IN_SEARCH]].tolist()
    if model and unembedded:
        engine.embedder.wake(tenant_id)
        if unembedded <= _EMBEDDED_IN_SEARCH:
            _embed_now(services, model, tenant_id, waiting)
    embeddings = ahead.result() if ahead else {}
    if model and (corrected := [query.wording for query in asked if query.corrections]):
        embeddings |= engine.embedder.embed_queries(model, corrected)
    reranker = engine.reranker if engine.reranker and engine.reranker.ready() else None

    with engine.reading(tenant_id, principal.access.end_user) as (tx, index):
        readable = ReadableIndex.of(index, selection.namespaces)
        if readable is not filtered_in:  # the vault changed between the reads
            allowed = selected(tx, readable, selection)
        search = _Search(tx, readable, allowed, selection, request, weights, reranking.DEPTH if reranker else 0)
        answers = [search.answer(query, embeddings.get(query.wording), model) for query in asked]
        found_ids = {hit.memory.id for answer in answers for hit in answer.hits}
        conflicts = conflicting_ids(tx, principal, sorted(found_ids), now)
        # Memories saved after the search began may lack vectors without making it degraded.
        behind = search.lacking_vectors(waiting if unembedded <= _EMBEDDED_IN_SEARCH else None)
        searched = int(np.count_nonzero(search.allowed))

    if reranker:
        answers = [replace(a, hits=reranking.reranked(reranker, a.query, a.hits)[: search.limit]) for a in answers]
    answers = [replace(answer, hits=later_first(answer.hits, conflicts)) for answer in answers]

    reasons = []
    if model is None:
        reasons.append(f"Keywords only: {engine.fault or 'the embedding model was still loading'}.")
    elif any(query.terms and query.wording not in embeddings for query in asked):
        reasons.append(f"Keywords only: {engine.fault or 'the embeddings endpoint did not take the query'}.")
    elif behind:
        reasons.append(f"{behind} of these memories await vectors from the current model: found by keyword only.")
    if engine.reranker and not reranker:
        reasons.append(f"Not reranked: {engine.reranker.fault or 'the reranker was still loading'}.")
    return Found(answers, _in_turn(answers, search.limit), conflicts, selection, searched, " ".join(reasons) or None)


class _Search:
    """One request's queries against the memories that pass its filters, within one read."""

    def __init__(
        self,
        tx: Tx,
        readable: ReadableIndex,
        allowed: Mask,
        selection: Selection,
        request: SearchRequest,
        weights: Weights,
        reranked: int,
    ) -> None:
        """`reranked` hits are wanted for the reranker, however short the page."""
        self._tx, self._readable, self._selection, self._weights = tx, readable, selection, weights
        self._favour = request.favour
        self._entities = aliases.known_in(tx, readable, selection.now)
        self.limit = min(request.limit, LONGEST_PAGE)
        self._wanted, self._looked_into = max(self.limit, reranked), max(_LOOKED_INTO, reranked)
        self.allowed = allowed
        if request.entity:
            self.allowed &= aliases.mentioning(tx, readable, aliases.resolve(self._entities, request.entity))

    def answer(self, query: Query, embedding: Embedding | None, model: Model | None) -> Answer:
        if not query.terms:
            return Answer(query, self._newest(query))
        tx, readable, index = self._tx, self._readable, self._readable.index
        trust = 1.0 if model and model.multilingual else query.latin_share
        stand_ins = aliases.stand_ins(tx, readable, self._entities, query.wording)
        ranking = Ranking(tx, readable, index.rows_in(self.allowed), query, embedding, trust, stand_ins, self._weights)
        ranked = ranking.rank(self._wanted)
        if self._favour:
            favoured = index.memories.named(index.memories.namespace[index.owner[ranked.rows]], [self._favour])
            ranked.points["favoured"] = np.float32(self._weights["favoured"]) * favoured
        hits = page.candidates(tx, index, ranked, query, self._wanted)
        standings = fading.standings(tx, [hit.memory for hit in hits], self._selection.now)
        hits, terms = page.settle(hits, query, standings)[: self._wanted], ranking.term_weights
        for place, hit in enumerate(hits):
            hit.terms = terms
            if place < self._looked_into and len(hit.memory.content) > SHORT:
                hit.passages = ranking.best_passages(hit.row, _PASSAGES // (1 + min(place, 2)))
        return Answer(query, hits, ranking.unknown_words)

    def lacking_vectors(self, passage_ids: Sequence[int] | None) -> int:
        """How many of the memories searched have a passage without vectors, among these passages if any are given."""
        index, rows = self._readable.index, self._readable.unembedded
        if not len(rows):
            return 0
        slots = index.owner[rows if passage_ids is None else rows[among(index.id[rows], passage_ids)]]
        return len(np.unique(slots[self.allowed[slots]]))

    def _newest(self, query: Query) -> list[Hit]:
        """For a query without words: `*`, a period alone, or signs alone (`=>`, an emoji) that a memory must hold."""
        table, allowed, signal = self._readable.index.memories, self.allowed, "date"
        if query.period:
            allowed = allowed & (table.occurred_at >= query.period.start) & (table.occurred_at < query.period.end)
        elif not query.asks_for_all:
            signal = "verbatim"
            allowed = allowed & among(table.id, stored.containing(self._tx, self._selection, query.text, 1000))
        ids = table.id[top.best_allowed(table.occurred_at, allowed, self.limit)].tolist()
        hits = []
        for memory in memories.get_many(self._tx, ids).values():
            at = max(0, memory.content.find(query.text)) if signal == "verbatim" else 0
            hits.append(Hit(memory, (at, at + len(query.text)), {signal: FULL_SCORE / 2}, evidence=1, confidence=1))
        return sorted(hits, key=lambda hit: (-hit.memory.occurred_at, -hit.memory.id))


def _in_turn(answers: Sequence[Answer], limit: int) -> list[Hit]:
    """Each query's best hit, then each one's second, and so on. A memory that several find is shown once, for all."""
    merged: dict[int, Hit] = {}
    for hit in filter(None, chain.from_iterable(zip_longest(*(answer.hits for answer in answers)))):
        if earlier := merged.get(hit.memory.id):
            if hit.match == "strong" or earlier.match != "strong":
                merged[hit.memory.id] = replace(
                    earlier,
                    evidence=max(earlier.evidence, hit.evidence),
                    confidence=max(earlier.confidence, hit.confidence),
                    terms={**earlier.terms, **hit.terms},
                    passages=[*earlier.passages, *hit.passages],
                )
        elif len(merged) < limit:
            merged[hit.memory.id] = hit
    return list(merged.values())


def _embed_now(services: Services, model: Model, tenant_id: str, passage_ids: Sequence[int]) -> None:
    deadline = time.monotonic() + _EMBEDDING_SECONDS
    with suppress(Unavailable):  # a full disk must not stop reading; the answer then says that it is degraded
        for first in range(0, len(passage_ids), _EMBEDDING_STEP):
            if time.monotonic() < deadline:
                services.search.embedder.embed(model, tenant_id, passage_ids[first : first + _EMBEDDING_STEP])
