"""The conflicts of one memory: for the reply to a save or an edit, and as marks on search results."""

from collections.abc import Collection

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.engine.contradictions.detector import READ_CHARACTERS
from memhold.memory.conflicts import compare, describe
from memhold.memory.conflicts.compare import QUICK, THOROUGH, Effort, Finding
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.schemas.conflicts import ConflictHint
from memhold.storage.interface import Tx
from memhold.storage.vault import pairs
from memhold.storage.vault.pairs import Brief
from memhold.tracing import stage

HINTS_SHOWN = 5
_MARKS_SHOWN = 10


@stage("find conflicts")
def conflicts_of(
    services: Services,
    principal: Principal,
    memory_id: int,
    *,
    proposed_in: str | None = None,
    title: str = "",
    content: str = "",
) -> list[ConflictHint]:
    """For the reply to a committed save or edit. A proposed memory is not stored, so give its namespace and text."""
    now = services.clock()
    with services.vault(principal).read() as tx:
        readable = reachable(tx, principal)
        subject = None if proposed_in else compare.briefs(tx, [memory_id], now).get(memory_id)
    if proposed_in and content:
        speaker = principal.author.user_id or principal.author.agent_id
        subject = Brief(memory_id, proposed_in, title, content[:READ_CHARACTERS], 0, now, speaker, b"")
    if subject is None:
        return []
    return examine(services, principal, subject, readable, HINTS_SHOWN, QUICK, stored=not proposed_in)


def examine(
    services: Services,
    principal: Principal,
    subject: Brief,
    readable: tuple[str, ...],
    limit: int,
    effort: Effort,
    *,
    stored: bool,
) -> list[ConflictHint]:
    now = services.clock()
    nearby = nearby_ids(services, principal, subject, readable, effort)
    with services.vault(principal).read() as tx:
        found = open_findings(tx, principal, subject, nearby, now, effort)
        if stored and found and compare.briefs(tx, [subject.id], now).get(subject.id) != subject:
            return []  # changed or erased meanwhile
        shown = found if stored else [finding for finding in found if finding.later is subject]
        hints = [describe.as_hint(tx, principal, finding, subject.id, now) for finding in shown[:limit]]
    if not stored:
        return [describe.for_proposal(hint) for hint in hints]
    keep_for(services, principal, found)
    return hints


def nearby_ids(
    services: Services, principal: Principal, subject: Brief, readable: tuple[str, ...], effort: Effort = THOROUGH
) -> list[int]:
    namespaces = compare.comparable(subject.namespace, readable)
    return compare.neighbours(services, principal.tenant.id, namespaces, subject, effort)


def open_findings(
    tx: Tx, principal: Principal, subject: Brief, nearby: list[int], now: float, effort: Effort = THOROUGH
) -> list[Finding]:
    """Among the memories most like the subject, and in a thorough look those that it was at odds with before."""
    known = conflicting_ids(tx, principal, [subject.id], now).get(subject.id, []) if effort is THOROUGH else []
    ids = [memory_id for memory_id in dict.fromkeys([*nearby, *known]) if memory_id != subject.id]
    loaded = compare.briefs(tx, ids, now)
    # Rights are checked on what was loaded, since a memory may have moved after it was found.
    others = [loaded[n] for n in ids if n in loaded and principal.can(loaded[n].namespace, Level.READ)]
    return compare.undismissed(tx, compare.findings(subject, others, effort.most_misses))


def keep_for(services: Services, principal: Principal, found: list[Finding]) -> None:
    """A caller who can only read both memories leaves no mark on them."""
    ours = [f for f in found if any(principal.can(side.namespace, Level.PROPOSE) for side in (f.earlier, f.later))]
    compare.keep(services, principal.tenant.id, ours)


def conflicting_ids(tx: Tx, principal: Principal, ids: Collection[int], now: float) -> dict[int, list[int]]:
    """For each of these memories with open conflicts, the ids of the newest others that the caller may read."""
    found: dict[int, list[int]] = {}
    for memory_id, other_id, namespace in pairs.touching(tx, "conflict", ids, now):
        if principal.can(namespace, Level.READ):
            found.setdefault(memory_id, []).append(other_id)
    return {memory_id: others[-_MARKS_SHOWN:] for memory_id, others in found.items()}
