"""Saying that two memories neither conflict nor repeat each other, so that they are never flagged again."""

from itertools import combinations

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Invalid
from memhold.memory.conflicts import compare
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find
from memhold.memory.core.writer import writing
from memhold.schemas.conflicts import Dismissal, DismissRequest
from memhold.storage.records import Memory
from memhold.storage.vault import pairs, upkeep

MOST_IDS = 20


def dismiss(services: Services, principal: Principal, request: DismissRequest) -> Dismissal:
    ids = sorted(set(request.ids))
    if not 2 <= len(ids) <= MOST_IDS:
        raise Invalid(f"`ids` should name the two memories of a conflict, or up to {MOST_IDS} of a cluster.")
    with writing(services, principal) as writer:
        tx = writer.tx
        for low, high in combinations([find(tx, principal, memory_id) for memory_id in ids], 2):
            recorded_on = _require_say(principal, low, high)
            if pairs.is_dismissed(tx, (low.id, high.id)) != request.undo:
                continue
            if request.undo:
                pairs.remove(tx, (low.id, high.id))
                if len(both := list(compare.briefs(tx, (low.id, high.id), writer.now).values())) == 2:
                    pairs.record(tx, [finding.pair for finding in compare.findings(both[0], both[1:])])
                upkeep.rewind(tx, high.namespace, high.seq - 1)  # the scan says whether they repeat each other
            else:
                pairs.dismiss(tx, (low.id, high.id))
            # The entry names one memory only: whoever reads that namespace's log may have no right to the other.
            writer.record("undismiss" if request.undo else "dismiss", recorded_on)
    return Dismissal(ids=ids, status="reopened" if request.undo else "dismissed")


def _require_say(principal: Principal, one: Memory, other: Memory) -> Memory:
    """A dismissal holds for everyone, so it needs `write` on both; or on a private one, which hides the pair anyway."""
    for memory in (one, other):
        if principal.access.is_private(memory.namespace) and principal.can(memory.namespace, Level.WRITE):
            return memory
    for memory in (one, other):
        principal.require(memory.namespace, Level.WRITE, "dismiss conflicts")
    return other
