"""How hits appear in a search's result."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from memhold.clock import iso, iso_or_none
from memhold.engine.excerpts import room
from memhold.engine.excerpts.excerpt import LONGEST_LINE, Passage, excerpt
from memhold.engine.ranking import page
from memhold.engine.ranking.page import Hit
from memhold.engine.ranking.weights import FULL_SCORE
from memhold.memory.core import views
from memhold.memory.search.finding import LONGEST_QUERY, Answer, Found
from memhold.schemas.filters import Filters
from memhold.schemas.search import QueryOutcome, SearchReply, SearchRequest, SearchResult, TimeRange
from memhold.storage.records import Selection
from memhold.text import quoting

_REPEATS_LISTED = 10
_NAMESPACES_LISTED = 5
# For the line on how to get the results that did not fit.
_CLOSING_TOKENS = 12
_SHORTEST_SNIPPET = 40
_UNKNOWN_LISTED = 10
_FILTERS = [name for name in (*Filters.model_fields, "entity") if name not in ("include_superseded", "time_zone")]
WEAK = "The answer is probably not stored. Do not answer from these unless one plainly states it."


def reply(found: Found, request: SearchRequest, time_zone: str) -> SearchReply:
    """All but the results first, since they get the tokens that the rest leaves."""
    answers, asked = found.answers, [answer.query for answer in found.answers]
    match = page.overall(found.hits)
    period = next((query.period for query in asked if query.period), None)
    too_long = any(len(text) > LONGEST_QUERY for text in request.all_queries)
    terms = (term for answer in answers for term in (answer.hits[0].terms if answer.hits else answer.query.terms))
    whole = SearchReply(
        results=[],
        match=match,
        unknown_words=_unknown_words(answers),
        queries=[_outcome(answer, found.hits) for answer in answers] if len(answers) > 1 else None,
        corrected={typed: used for query in asked for typed, used in query.corrections.items()} or None,
        terms=list(dict.fromkeys(terms)) if request.explain else None,
        searched=found.searched,
        period=TimeRange(after=iso(period.start), before=iso(period.end), time_zone=time_zone) if period else None,
        range=_range(found.selection, time_zone),
        degraded=found.degraded,
        hint=None if match == "strong" else WEAK if found.hits else _hint(request, found.selection, found.searched),
        warnings=[f"Only the first {LONGEST_QUERY:,} characters of the query were used."] * too_long,
    )
    budget = request.token_budget
    if budget is not None:
        budget -= quoting.tokens("\n".join([*preamble(whole), *whole.warnings])) + _CLOSING_TOKENS
    whole.results = _results(found, budget, explain=request.explain)
    whole.omitted = len(found.hits) - len(whole.results) or None
    return whole


def _unknown_words(answers: Sequence[Answer]) -> list[str] | None:
    words = dict.fromkeys(quoting.shorten(word, 60) for answer in answers for word in answer.unknown_words)
    return list(words)[:_UNKNOWN_LISTED] or None


def _outcome(answer: Answer, shown: Sequence[Hit]) -> QueryOutcome:
    ids = {hit.memory.id for hit in shown}
    hits = [hit for hit in answer.hits if hit.memory.id in ids]
    return QueryOutcome(
        query=quoting.shorten(answer.query.text, 200),
        match=page.overall(hits),
        ids=[hit.memory.id for hit in hits],
        unknown_words=_unknown_words([answer]),
    )


def preamble(reply: SearchReply) -> list[str]:
    """The lines of a reply's text that come before its results."""
    lines = [" ".join(filter(None, ["No match." if reply.match == "none" else f"Match: {reply.match}.", reply.hint]))]
    if reply.unknown_words and not reply.queries:
        lines.append(f"No memory holds: {quoting.one_line(', '.join(reply.unknown_words))}.")
    if reply.degraded:
        lines.append(f"Degraded: {reply.degraded}")
    frames: list[tuple[str, Mapping[str, object]]] = [("query", outcome.as_json()) for outcome in reply.queries or ()]
    frames += [("corrected", {"from": typed, "to": used}) for typed, used in (reply.corrected or {}).items()]
    frames += [(name, times.as_json()) for name, times in (("period", reply.period), ("range", reply.range)) if times]
    if reply.terms is not None:
        frames.append(("explain", {"terms": reply.terms, "searched": reply.searched}))
    lines += [quoting.frame(tag, attributes, "") for tag, attributes in frames]
    return lines if reply.match == "none" else [*lines, quoting.NOTICE]


def quoted(result: SearchResult) -> str:
    """One result, framed as data."""
    entry = vars(result)
    signals = [f"{name} {points}" for name, points in (result.signals or {}).items()]
    shown = {name: entry.get(name) for name in ("section", "score", "match", "session", "repeats", "conflicts")}
    return quoting.quote(entry, result.snippet, **shown, signals=signals)


def _range(selection: Selection, time_zone: str) -> TimeRange | None:
    after, before, as_of = map(iso_or_none, (selection.after, selection.before, selection.as_of))
    return TimeRange(after=after, before=before, as_of=as_of, time_zone=time_zone) if after or before or as_of else None


def _hint(request: SearchRequest, selection: Selection, searched: int) -> str:
    """What an empty search covered, and what to try."""
    names = list(selection.namespaces[:_NAMESPACES_LISTED])
    if more := len(selection.namespaces) - len(names):
        names.append(f"{more} more")
    where = ", ".join(names) or request.namespace or "the namespaces that you may read"
    filters = ", ".join(name for name in _FILTERS if getattr(request, name, None))
    covered = f"Searched {searched:,} {'memory' if searched == 1 else 'memories'} in {where}"
    if filters:
        return f"{covered}, filtered by {filters}. Try without the filters, or with other words."
    if not searched:
        return f"{covered}. Save one with memory_save; memory_status shows what you may read."
    return f"{covered}. Try other words, include_superseded=true for retired facts, or memory_timeline to browse."


def _results(found: Found, budget: int | None, *, explain: bool) -> list[SearchResult]:
    """Those that fit in `budget` tokens. The best one is shortened rather than left out."""
    hits, now = found.hits, found.selection.now
    characters = room.REPLY * (len(found.answers) + 1) // 2
    if budget is not None:
        characters = min(characters, budget * quoting.CHARACTERS_PER_TOKEN * 2 // 3)  # the frames take the rest
    rooms = room.shared(_behind_best(found), [len(hit.memory.content) for hit in hits], characters)
    kept: list[SearchResult] = []
    for hit, length in zip(hits, rooms, strict=True):
        build = partial(_result, hit, found.conflicts.get(hit.memory.id), now, explain=explain)
        result = build(length)
        if budget is not None:
            while (over := quoting.tokens(quoted(result)) + 1 - budget) > 0 and not kept and length > _SHORTEST_SNIPPET:
                length = len(result.snippet) - min(len(result.snippet) // 2, over * quoting.CHARACTERS_PER_TOKEN)
                length = max(length, _SHORTEST_SNIPPET)
                result = build(length)
            if over > 0 and kept:
                break
            budget = -over
        kept.append(result)
    return kept


def _behind_best(found: Found) -> list[float]:
    """How far each hit's score is from the best of its own query. Scores of different queries do not compare."""
    behind: dict[int, float] = {}
    for answer in found.answers:
        for hit in answer.hits:
            behind[hit.memory.id] = min(answer.hits[0].score - hit.score, behind.get(hit.memory.id, math.inf))
    return [behind[hit.memory.id] for hit in found.hits]


def _result(hit: Hit, conflicts: list[int] | None, now: float, length: int, *, explain: bool) -> SearchResult:
    memory = hit.memory
    passages = hit.passages if hit.passages and length > LONGEST_LINE else [Passage(*hit.span, 1.0)]
    snippet, section = excerpt(memory.content, hit.terms, length, passages)
    return SearchResult(
        **views.heading_fields(memory, now),
        snippet=snippet or quoting.shorten(memory.content, views.SNIPPET_LENGTH),
        section=section,
        score=round(hit.score, 4),
        match=hit.match,
        on_topic=hit.on_topic,
        session=memory.session or None,
        repeats=hit.repeats[:_REPEATS_LISTED] or None,
        signals=_signals(hit) if explain else None,
        evidence=round(hit.evidence, 3) if explain else None,
        confidence=round(hit.confidence, 3) if explain else None,
        conflicts=conflicts,
    )


def _signals(hit: Hit) -> dict[str, float]:
    shares = {name: round(points / FULL_SCORE, 4) for name, points in hit.points.items()}
    return {name: shares[name] for name in sorted(shares, key=lambda name: -shares[name]) if shares[name]}
