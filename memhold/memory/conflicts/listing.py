"""The open conflicts that saves, checks and upkeep have found. It compares no new pairs, so it is quick."""

from memhold.auth.principals import Principal
from memhold.memory.conflicts import compare, describe
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.schemas.conflicts import ConflictsRequest, OpenConflicts
from memhold.storage.vault import outlines, pairs


def open_conflicts(services: Services, principal: Principal, request: ConflictsRequest) -> OpenConflicts:
    """Newest first: those with a memory in the namespace, where the caller may read both."""
    now = services.clock()
    low, _, high = (request.cursor or "").partition("-")
    below = (int(low), int(high)) if request.cursor else None
    with services.vault(principal).read() as tx:
        within, readable = reachable(tx, principal, request.namespace), reachable(tx, principal)
        found = pairs.standing(tx, "conflict", within, readable, now, request.limit + 1, below)
        page = found[: request.limit]
        loaded = compare.briefs(tx, {memory_id for ids in page for memory_id in ids}, now)
        # A pair holds no text, so what differs is worked out again.
        described = [
            describe.as_pair(tx, principal, finding, now)
            for one, other in page
            if one in loaded and other in loaded
            for finding in compare.found_or_reported(tx, loaded[one], [loaded[other]])
        ]
        revisions = {one.id: one.revision for one in outlines.of(tx, loaded).values()}
        total = pairs.count(tx, "conflict", within, readable, now)
    next_cursor = "-".join(map(str, page[-1])) if len(found) > len(page) else None
    return OpenConflicts(conflicts=described, total=total, next_cursor=next_cursor, revisions=revisions)
