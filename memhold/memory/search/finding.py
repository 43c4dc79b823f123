"""Finds the memories that match a request, best first. `results.py` turns them into a reply."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from memhold.auth.principals import Principal
from memhold.engine.excerpts.excerpt import SHORT
from memhold.engine.index.filtering import selected
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.index.vault_index import Mask, among
from memhold.engine.models.model import Model
from memhold.engine.ranking import aliases, keywords, page, scoring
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
# For this many of the best hits, so many passages are offered to the excerpt.
_LOOKED_INTO, _PASSAGES = 5, 12


@dataclass(frozen=True, slots=True)
class Found:
    """`searched` counts the memories that passed the filters. `degraded` says why some could not be ranked in full."""

    hits: list[Hit]
    conflicts: Mapping[int, list[int]]
    query: Query
    term_weights: Mapping[str, float]
    selection: Selection
    searched: int
    degraded: str | None


def find(services: Services, principal: Principal, request: SearchRequest, weights: Weights) -> Found:
    engine, tenant_id, now = services.search, principal.tenant.id, services.clock()
    limit = min(request.limit, LONGEST_PAGE)
    query = queries.parse(request.query.strip()[:LONGEST_QUERY], now, zone(zone_name(principal, request)))
    model = engine.embedder.ready_model()

    # The model runs on another core during the first of two short reads, so that it holds up nobody else.
    ahead = engine.embed_ahead(model, query.wording) if model and query.terms else None
    with engine.reading(tenant_id) as (tx, index):
        selection = selection_of(tx, principal, request, now)
        readable = ReadableIndex.of(index, selection.namespaces)
        queries.repair(tx, readable, query, model)
        index.postings(tx, scoring.terms_needed(query))
        unembedded = len(readable.unembedded)
        waiting = index.id[readable.unembedded[:_EMBEDDED_IN_SEARCH]].tolist()
    if model and unembedded:
        engine.embedder.wake(tenant_id)
        if unembedded <= _EMBEDDED_IN_SEARCH:
            _embed_now(services, model, tenant_id, waiting)
    embedding = ahead.result() if ahead else None
    if model and query.corrections:
        embedding = model.embed(query.wording, query=True)

    with engine.reading(tenant_id) as (tx, index):
        readable = ReadableIndex.of(index, selection.namespaces)
        known = aliases.known_in(tx, readable, now)
        allowed = selected(tx, readable, selection)
        if request.entity:
            allowed &= aliases.mentioning(tx, readable, aliases.resolve(known, request.entity))
        if query.terms:
            trust = 1.0 if model and model.multilingual else query.latin_share
            stand_ins = aliases.stand_ins(tx, readable, known, query.wording)
            ranking = Ranking(tx, readable, allowed, query, embedding, trust, stand_ins, weights)
            ranked, term_weights = ranking.rank(limit), ranking.term_weights
            if request.favour:
                favoured = index.namespace[ranked.rows] == index.names.get(request.favour, -1)
                ranked.points["favoured"] = np.float32(weights["favoured"]) * favoured
            hits = page.candidates(tx, index, ranked, query, limit)
            for hit in hits[:_LOOKED_INTO]:
                if len(hit.memory.content) > SHORT:
                    hit.passages = ranking.best_passages(hit.memory.id, _PASSAGES)
        else:
            term_weights = {}
            hits = _without_words(tx, readable, allowed, selection, query, limit)
        hits = page.settle(hits, query, fading.standings(tx, [hit.memory for hit in hits], now))[:limit]
        conflicts = conflicting_ids(tx, principal, [hit.memory.id for hit in hits], now)
        hits = later_first(hits, conflicts)
        # Memories saved after the search began may lack vectors without making it degraded.
        lacking = readable.unembedded[allowed[readable.unembedded]]
        if unembedded <= _EMBEDDED_IN_SEARCH:
            lacking = lacking[among(index.id[lacking], waiting)]
        behind = len(set(index.memory_id[lacking].tolist()))
        searched = int(np.count_nonzero(allowed & (index.start == 0)))

    degraded = None
    if model is None:
        degraded = f"Keywords only: {engine.fault or 'the embedding model was still loading'}."
    elif behind:
        degraded = f"{behind} of these memories await vectors from the current model: found by keyword only."
    return Found(hits, conflicts, query, term_weights, selection, searched, degraded)


def _embed_now(services: Services, model: Model, tenant_id: str, passage_ids: Sequence[int]) -> None:
    deadline = time.monotonic() + _EMBEDDING_SECONDS
    with suppress(Unavailable):  # a full disk must not stop reading; the answer then says that it is degraded
        for first in range(0, len(passage_ids), _EMBEDDING_STEP):
            if time.monotonic() < deadline:
                services.search.embedder.embed(model, tenant_id, passage_ids[first : first + _EMBEDDING_STEP])


def _without_words(
    tx: Tx, readable: ReadableIndex, allowed: Mask, selection: Selection, query: Query, limit: int
) -> list[Hit]:
    """A period alone gives its newest memories, and signs alone (`=>`, an emoji) the newest that hold them."""
    index = readable.index
    if query.period:
        signal = "date"
        allowed = allowed & (index.occurred_at >= query.period.start) & (index.occurred_at < query.period.end)
    else:
        signal = "verbatim"
        allowed = allowed & among(index.memory_id, stored.containing(tx, selection, query.text, 1000))
    rows = np.flatnonzero(allowed & (index.start == 0))
    ids = index.memory_id[rows[keywords.best(index.occurred_at[rows], limit)]].tolist()
    hits = []
    for memory in memories.get_many(tx, ids).values():
        at = max(0, memory.content.find(query.text) - 100)
        hits.append(Hit(memory, (at, min(len(memory.content), at + 400)), {signal: FULL_SCORE / 2}, evidence=1))
    return hits
