"""Reporting that two memories conflict, for a person to settle in the inbox."""

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Conflict, Invalid
from memhold.memory.conflicts import compare
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find
from memhold.memory.core.writer import writing
from memhold.schemas.conflicts import ConflictReport, ReportRequest
from memhold.storage.vault import pairs
from memhold.storage.vault.pairs import Pair


def report(services: Services, principal: Principal, request: ReportRequest) -> ConflictReport:
    """It stands until either memory is reworded or retired, or the pair is dismissed. Only readers of both see it."""
    ids = sorted(set(request.ids))
    if len(ids) != 2:
        raise Invalid("`ids` should name the two memories that conflict.")
    with writing(services, principal) as writer:
        both = [find(writer.tx, principal, memory_id) for memory_id in ids]
        # The log names one memory only, a private one if it can: the log's readers may have no right to the other.
        ours = max(both, key=lambda m: (principal.can(m.namespace, Level.PROPOSE), principal.access.owns(m.namespace)))
        principal.require(ours.namespace, Level.PROPOSE, "report conflicts")
        current = compare.briefs(writer.tx, ids, writer.now)
        if retired := [memory_id for memory_id in ids if memory_id not in current]:
            raise Conflict(f"#{retired[0]} is not a current statement, so it conflicts with nothing.")
        if pairs.is_dismissed(writer.tx, (ids[0], ids[1])):
            raise Conflict(
                f'Someone found both true. To reopen that: memory_review(action="dismiss", {ids=}, undo=true).'
            )
        pairs.record(writer.tx, [Pair.of(current[ids[0]], current[ids[1]], "conflict", pairs.REPORTED)])
        writer.record("report", ours)
    return ConflictReport(ids=ids, status="reported")
