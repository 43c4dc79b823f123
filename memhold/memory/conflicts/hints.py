"""The conflicts of one memory: for the reply to a save or an edit, and as marks on search results."""

from collections.abc import Collection
from dataclasses import dataclass

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.engine.contradictions.detector import READ_CHARACTERS
from memhold.memory.conflicts import compare, describe
from memhold.memory.conflicts.compare import QUICK, THOROUGH, Effort, Finding
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.schemas.conflicts import ConflictHint
from memhold.storage.interface import Tx
from memhold.storage.vault import pairs, standing
from memhold.storage.vault.pairs import Brief
from memhold.tracing import stage

HINTS_SHOWN = 5
_MARKS_SHOWN = 10


@dataclass(frozen=True)
class Surroundings:
    """A memory that was just saved or edited, and what the reply compares it with.

    `alike` share most rare words with it. `has_standing` is false if no decision, preference or synced document can.
    """

    subject: Brief
    stored: bool
    readable: tuple[str, ...]
    alike: list[Brief]
    has_standing: bool


def proposed(
    services: Services, principal: Principal, proposal_id: int, namespace: str, title: str, text: str
) -> Brief:
    speaker = principal.author.user_id or principal.author.agent_id
    return Brief(
        proposal_id, namespace, title, text[:READ_CHARACTERS], len(text.encode()), services.clock(), speaker, b""
    )


@stage("find alike")
def surroundings(services: Services, principal: Principal, memory: int | Brief) -> Surroundings | None:
    """Of a stored memory, by its id, or of one that is only `proposed`. None if it is not a live statement."""
    now = services.clock()
    with services.vault(principal).read() as tx:
        readable = reachable(tx, principal)
        subject = memory if isinstance(memory, Brief) else compare.briefs(tx, [memory], now).get(memory)
        if subject is None:
            return None
        has_standing = standing.any_in(tx, compare.comparable(subject.namespace, readable))
    nearby = nearby_ids(services, principal, subject, readable, QUICK)
    with services.vault(principal).read() as tx:
        alike = _readable_briefs(tx, principal, [other for other in nearby if other != subject.id], now)
    return Surroundings(subject, isinstance(memory, int), readable, alike, has_standing)


@stage("find conflicts")
def conflicts_of(services: Services, principal: Principal, around: Surroundings) -> list[ConflictHint]:
    """For the reply to a committed save or edit."""
    if not (found := compare.findings(around.subject, around.alike, QUICK.most_misses)):
        return []
    with services.vault(principal).read() as tx:
        # One of them may have changed, or moved out of sight, since it was read.
        current = _readable_briefs(tx, principal, [other.id for other in around.alike], services.clock())
        found = [f for f in compare.undismissed(tx, found) if f.earlier in current or f.later in current]
        hints, found = _hints(tx, services, principal, around.subject, found, HINTS_SHOWN, stored=around.stored)
    keep_for(services, principal, found)
    return hints


def examine(
    services: Services, principal: Principal, subject: Brief, readable: tuple[str, ...], limit: int
) -> list[ConflictHint]:
    """A thorough look at a stored memory."""
    nearby = nearby_ids(services, principal, subject, readable)
    with services.vault(principal).read() as tx:
        found = open_findings(tx, principal, subject, nearby, services.clock())
        hints, found = _hints(tx, services, principal, subject, found, limit, stored=True)
    keep_for(services, principal, found)
    return hints


def _hints(
    tx: Tx, services: Services, principal: Principal, subject: Brief, found: list[Finding], limit: int, *, stored: bool
) -> tuple[list[ConflictHint], list[Finding]]:
    """The hints to show, and the findings to keep."""
    now = services.clock()
    if stored and found and compare.briefs(tx, [subject.id], now).get(subject.id) != subject:
        return [], []  # changed or erased meanwhile
    shown = found if stored else [finding for finding in found if finding.later is subject]
    hints = [describe.as_hint(tx, principal, finding, subject.id, now) for finding in shown[:limit]]
    return (hints, found) if stored else ([describe.for_proposal(hint) for hint in hints], [])


def nearby_ids(
    services: Services, principal: Principal, subject: Brief, readable: tuple[str, ...], effort: Effort = THOROUGH
) -> list[int]:
    namespaces = compare.comparable(subject.namespace, readable)
    return compare.neighbours(services, principal.tenant.id, namespaces, subject, effort)


def open_findings(tx: Tx, principal: Principal, subject: Brief, nearby: list[int], now: float) -> list[Finding]:
    """Among the memories most like the subject, and those that it was found or reported to be at odds with."""
    known = conflicting_ids(tx, principal, [subject.id], now).get(subject.id, [])
    ids = [memory_id for memory_id in dict.fromkeys([*nearby, *known]) if memory_id != subject.id]
    return compare.undismissed(tx, compare.found_or_reported(tx, subject, _readable_briefs(tx, principal, ids, now)))


def _readable_briefs(tx: Tx, principal: Principal, ids: list[int], now: float) -> list[Brief]:
    """Rights are checked on what was loaded, since a memory may have moved after it was found."""
    loaded = compare.briefs(tx, ids, now)
    return [loaded[n] for n in ids if n in loaded and principal.can(loaded[n].namespace, Level.READ)]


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
