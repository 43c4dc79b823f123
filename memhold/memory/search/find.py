"""Searching memories."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import numpy as np
from pydantic import Field

from memhold.auth.principals import Principal
from memhold.clock import iso
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.index.vault_index import Mask, among
from memhold.engine.models.model import Model
from memhold.engine.ranking import aliases, keywords, page, scoring
from memhold.engine.ranking import query as queries
from memhold.engine.ranking.ordering import later_first
from memhold.engine.ranking.page import Hit
from memhold.engine.ranking.query import Query
from memhold.engine.ranking.scoring import Ranking
from memhold.engine.ranking.weights import FULL_SCORE, WEIGHTS, Weights
from memhold.errors import Invalid, Unavailable
from memhold.memory.conflicts.hints import conflicting_ids
from memhold.memory.core import fading
from memhold.memory.core.filters import Filters
from memhold.memory.core.services import Services
from memhold.memory.search import results
from memhold.periods import zone
from memhold.schemas.base import Label, Number, Result
from memhold.schemas.names import Namespace
from memhold.storage.interface import Tx
from memhold.storage.records import Selection
from memhold.storage.vault import memories
from memhold.storage.vault import search as stored

LONGEST_PAGE = 100
LONGEST_QUERY = 2000
# A search embeds this many waiting passages itself, so that what was just saved is found by meaning too.
_HELP_WITH = 160
_HELP_SECONDS = 3.0
_HELP_STEP = 16


class SearchRequest(Filters):
    query: Annotated[str, Field(description="A question, keywords, a title or an identifier. Plain text")]
    limit: Annotated[Number, Field(ge=1)] = 10
    token_budget: Annotated[Number | None, Field(ge=1)] = None
    entity: Annotated[Label | None, Field(description="Only memories that name this, or an alias of it")] = None
    favour: Annotated[Namespace | None, Field(description="Namespace that wins close calls")] = None
    explain: bool = False


def search(services: Services, principal: Principal, request: SearchRequest, weights: Weights = WEIGHTS) -> Result:
    if not request.query.strip():
        raise Invalid("`query` is empty. Give words to look for; to list memories, use memory_timeline.")
    engine, tenant_id, now = services.search, principal.tenant.id, services.clock()
    limit = min(request.limit, LONGEST_PAGE)
    query = queries.parse(request.query.strip()[:LONGEST_QUERY], now, zone(request.zone_name(principal)))
    model = engine.embedder.ready_model()

    # The model runs on another core during the first of two short reads, so that it holds up nobody else.
    ahead = engine.embed_ahead(model, query.wording) if model and query.terms else None
    with engine.reading(tenant_id) as (tx, index):
        selection = request.selection(tx, principal, now)
        scope = ReadableIndex.of(index, selection.namespaces)
        queries.repair(tx, scope, query, model)
        index.postings(tx, scoring.terms_needed(query))
        unembedded = len(scope.unembedded)
        waiting = index.id[scope.unembedded[:_HELP_WITH]].tolist()
    if model and unembedded:
        engine.embedder.wake(tenant_id)
        if unembedded <= _HELP_WITH:
            _embed_now(services, model, tenant_id, waiting)
    embedding = ahead.result() if ahead else None
    if model and query.corrections:
        embedding = model.embed(query.wording, query=True)

    with engine.reading(tenant_id) as (tx, index):
        scope = ReadableIndex.of(index, selection.namespaces)
        known = aliases.known_in(tx, scope, now)
        allowed = scope.selected(tx, selection)
        if request.entity:
            allowed &= aliases.mentioning(tx, scope, aliases.resolve(known, request.entity))
        if query.terms:
            trust = 1.0 if model and model.multilingual else query.latin_share
            stand_ins = aliases.stand_ins(tx, scope, known, query.wording)
            ranked = Ranking(tx, scope, allowed, query, embedding, trust, stand_ins, weights).rank(limit)
            if request.favour:
                favoured = index.namespace[ranked.rows] == index.names.get(request.favour, -1)
                ranked.points["favoured"] = np.float32(weights["favoured"]) * favoured
            hits = page.candidates(tx, index, ranked, query, limit)
        else:
            hits = _without_words(tx, scope, allowed, selection, query, limit)
        hits = page.settle(hits, query, fading.standings(tx, [hit.memory for hit in hits], now))[:limit]
        conflicts = conflicting_ids(tx, principal, [hit.memory.id for hit in hits], now)
        hits = later_first(hits, conflicts)
        # A memory saved while this search ran is not owed to it.
        lacking = scope.unembedded[allowed[scope.unembedded]]
        if unembedded <= _HELP_WITH:
            lacking = lacking[among(index.id[lacking], waiting)]
        behind = len(set(index.memory_id[lacking].tolist()))
        searched = int(np.count_nonzero(allowed & (index.start == 0)))

    result = results.of(hits, conflicts, query, now, request.token_budget, explain=request.explain)
    result["searched"] = searched
    if query.period:
        result["period"] = {
            "after": iso(query.period.start),
            "before": iso(query.period.end),
            "time_zone": request.zone_name(principal),
        }
    if ranges := {n: iso(at) for n in ("after", "before", "as_of") if (at := getattr(selection, n)) is not None}:
        result["range"] = ranges | {"time_zone": request.zone_name(principal)}
    if model is None:
        result["degraded"] = f"Keywords only: {engine.fault or 'the embedding model was still loading'}."
    elif behind:
        result["degraded"] = f"{behind} of these memories await vectors from the current model: found by keyword only."
    if not hits:
        result["hint"] = results.hint(request, selection, searched)
    if len(request.query.strip()) > LONGEST_QUERY:
        result["warnings"] = [f"Only the first {LONGEST_QUERY:,} characters of the query were used."]
    return result


def _embed_now(services: Services, model: Model, tenant_id: str, passage_ids: Sequence[int]) -> None:
    deadline = time.monotonic() + _HELP_SECONDS
    with suppress(Unavailable):  # a full disk must not stop reading; the answer then says that it is degraded
        for first in range(0, len(passage_ids), _HELP_STEP):
            if time.monotonic() < deadline:
                services.search.embedder.embed(model, tenant_id, passage_ids[first : first + _HELP_STEP])


def _without_words(
    tx: Tx, scope: ReadableIndex, allowed: Mask, selection: Selection, query: Query, limit: int
) -> list[Hit]:
    """A period alone gives its newest memories, and signs alone (`=>`, an emoji) the newest that hold them."""
    index = scope.index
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
