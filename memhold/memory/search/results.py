"""How hits appear in a search's result."""

from memhold.clock import iso, iso_or_none
from memhold.engine.excerpts import room
from memhold.engine.excerpts.excerpt import SHORT, Passage, excerpt
from memhold.engine.ranking import page
from memhold.engine.ranking.page import Hit
from memhold.engine.ranking.weights import FULL_SCORE
from memhold.memory.core import views
from memhold.memory.search.finding import LONGEST_QUERY, Found
from memhold.schemas.search import SearchReply, SearchRequest, SearchResult, TimeRange
from memhold.storage.records import Selection
from memhold.text import quoting

_REPEATS_LISTED = 10
_NAMESPACES_LISTED = 5
# Beside the hits: the notice, the verdict and a line on how to get the rest.
_REPLY_TOKENS = 60
_SHORTEST_SNIPPET = 40
_FILTERS = (
    "content_type",
    "tags",
    "any_tags",
    "metadata",
    "files",
    "author",
    "session",
    "after",
    "before",
    "as_of",
    "entity",
)


def reply(found: Found, request: SearchRequest, time_zone: str) -> SearchReply:
    query, period = found.query, found.query.period
    kept = _results(found, request)
    too_long = len(request.query.strip()) > LONGEST_QUERY
    return SearchReply(
        results=kept,
        match=page.overall(found.hits),
        omitted=len(found.hits) - len(kept) or None,
        corrected=query.corrections or None,
        terms=query.terms if request.explain else None,
        searched=found.searched,
        period=TimeRange(after=iso(period.start), before=iso(period.end), time_zone=time_zone) if period else None,
        range=_range(found.selection, time_zone),
        degraded=found.degraded,
        hint=None if kept else _hint(request, found.selection, found.searched),
        warnings=[f"Only the first {LONGEST_QUERY:,} characters of the query were used."] * too_long,
    )


def quoted(result: SearchResult) -> str:
    """One result, framed as data."""
    entry = result.as_json()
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
    if filters or request.namespace or request.namespaces:
        return f"{covered}, filtered by {filters or 'namespace'}. Try without the filters, or with other words."
    if not searched:
        return f"{covered}. Save one with memory_save; memory_status shows what you may read."
    return f"{covered}. Try other words, include_superseded=true for retired facts, or memory_timeline to browse."


def _results(found: Found, request: SearchRequest) -> list[SearchResult]:
    hits, budget = found.hits, request.token_budget
    characters = room.REPLY
    if budget is not None:
        budget -= _REPLY_TOKENS
        characters = min(characters, budget * quoting.CHARACTERS_PER_TOKEN * 2 // 3)  # the frames take the rest
    rooms = room.shared([hit.score for hit in hits], [len(hit.memory.content) for hit in hits], characters)
    if budget is None:
        return [_result(hit, found, length, request.explain) for hit, length in zip(hits, rooms, strict=True)]
    kept: list[SearchResult] = []
    for hit, length in zip(hits, rooms, strict=True):
        result = _result(hit, found, length, request.explain)
        # The best result is shortened rather than left out.
        while (over := quoting.tokens(quoted(result)) + 1 - budget) > 0 and not kept and length > _SHORTEST_SNIPPET:
            length = (
                max(
                    _SHORTEST_SNIPPET,
                    len(result.snippet) // 2,
                    len(result.snippet) - over * quoting.CHARACTERS_PER_TOKEN,
                )
                - 1
            )
            result = _result(hit, found, length, request.explain)
        if over > 0 and kept:
            break
        budget = -over
        kept.append(result)
    return kept


def _result(hit: Hit, found: Found, length: int, explain: bool) -> SearchResult:
    memory = hit.memory
    passages = hit.passages if hit.passages and length > SHORT else [Passage(*hit.span, 1.0)]
    snippet, section = excerpt(memory.content, found.term_weights, length, passages)
    return SearchResult(
        **dict(views.summary(memory, found.selection.now, snippet)),
        section=section,
        score=round(hit.score, 4),
        match=hit.match,
        session=memory.session or None,
        repeats=hit.repeats[:_REPEATS_LISTED] or None,
        signals=_signals(hit) if explain else None,
        evidence=round(hit.evidence, 3) if explain else None,
        conflicts=found.conflicts.get(memory.id),
    )


def _signals(hit: Hit) -> dict[str, float]:
    shares = {name: round(points / FULL_SCORE, 4) for name, points in hit.points.items()}
    return {name: shares[name] for name in sorted(shares, key=lambda name: -shares[name]) if shares[name]}
