"""How hits appear in a search's result."""

from collections.abc import Mapping, Sequence

from memhold.engine.ranking import page, snippets
from memhold.engine.ranking.page import Hit
from memhold.engine.ranking.query import Query
from memhold.engine.ranking.weights import FULL_SCORE
from memhold.memory.core import views
from memhold.memory.core.filters import Filters
from memhold.schemas.base import Result
from memhold.storage.records import Selection
from memhold.text import quoting

_REPEATS_LISTED = 10
_NAMESPACES_LISTED = 5
# Beside the hits: the notice, the verdict and a line on how to get the rest.
_REPLY_TOKENS = 60
_SHORTEST_SNIPPET = 40
_FILTERS = ("content_type", "tags", "after", "before", "as_of", "entity")


def of(
    hits: Sequence[Hit],
    conflicts: Mapping[int, list[int]],
    query: Query,
    now: float,
    token_budget: int | None,
    *,
    explain: bool,
) -> Result:
    entries = [_entry(hit, query, now, explain) for hit in hits]
    for entry in entries:
        if entry["id"] in conflicts:
            entry["conflicts"] = conflicts[entry["id"]]
    kept = entries if token_budget is None else _within(entries, token_budget - _REPLY_TOKENS)
    result: Result = {"results": kept, "match": page.overall(hits)}
    if len(kept) < len(entries):
        result["omitted"] = len(entries) - len(kept)
    if query.corrections:
        result["corrected"] = query.corrections
    if explain:
        result["terms"] = query.terms
    return result


def quoted(entry: Result) -> str:
    """One result, framed as data."""
    signals = [f"{name} {points}" for name, points in entry.get("signals", {}).items()]
    shown = {name: entry.get(name) for name in ("score", "match", "session", "repeats", "superseded_by", "conflicts")}
    return quoting.quote(entry, entry["snippet"], **shown, signals=signals)


def hint(request: Filters, selection: Selection, searched: int) -> str:
    """What an empty search covered, and what to try."""
    names = list(selection.namespaces[:_NAMESPACES_LISTED])
    if more := len(selection.namespaces) - len(names):
        names.append(f"{more} more")
    where = ", ".join(names) or request.namespace or "the namespaces that you may read"
    filters = ", ".join(name for name in _FILTERS if getattr(request, name, None))
    covered = f"Searched {searched:,} {'memory' if searched == 1 else 'memories'} in {where}"
    if filters or request.namespace:
        return f"{covered}, filtered by {filters or 'namespace'}. Try without the filters, or with other words."
    if not searched:
        return f"{covered}. Save one with memory_save; memory_status shows what you may read."
    return f"{covered}. Try other words, include_superseded=true for retired facts, or memory_timeline to browse."


def _entry(hit: Hit, query: Query, now: float, explain: bool) -> Result:
    memory = hit.memory
    entry = views.summary(memory, now, snippets.snippet(memory.content, hit.span, query.terms))
    entry |= {"score": round(hit.score, 4), "match": hit.match}
    if memory.session:
        entry["session"] = memory.session
    if hit.repeats:
        entry["repeats"] = hit.repeats[:_REPEATS_LISTED]
    if explain:
        shares = {name: round(points / FULL_SCORE, 4) for name, points in hit.points.items()}
        entry["signals"] = {name: shares[name] for name in sorted(shares, key=lambda n: -shares[n]) if shares[name]}
        entry["evidence"] = round(hit.evidence, 3)
    return entry


def _within(entries: list[Result], budget: int) -> list[Result]:
    """The first hits that fit. The best one is shortened rather than left out."""
    kept = []
    for entry in entries:
        budget -= quoting.tokens(quoted(entry)) + 1
        if budget < 0:
            break
        kept.append(entry)
    if entries and not kept:
        length = max(_SHORTEST_SNIPPET, len(entries[0]["snippet"]) + budget * quoting.CHARACTERS_PER_TOKEN)
        return [entries[0] | {"snippet": quoting.shorten(entries[0]["snippet"], length)}]
    return kept
