"""Looking for the conflicts of one memory, or of a namespace a page at a time."""

from memhold.auth.principals import Principal
from memhold.errors import Invalid
from memhold.memory.conflicts import compare, describe, hints
from memhold.memory.conflicts.compare import Finding
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, reachable
from memhold.schemas.conflicts import CheckRequest, ConflictPair, MemoryChecked, NamespacesChecked
from memhold.storage.vault import pairs
from memhold.storage.vault.pairs import Ids

MEMORIES_A_CALL = 300


def check(services: Services, principal: Principal, request: CheckRequest) -> MemoryChecked | NamespacesChecked:
    if request.id is None:
        return _check_namespaces(services, principal, request)
    if request.namespace or request.cursor:
        raise Invalid("Give `id` to check one memory, or `namespace` (with `cursor`) to check many, but not both.")
    now = services.clock()
    with services.vault(principal).read() as tx:
        memory = find(tx, principal, request.id)
        readable = reachable(tx, principal)
        subject = compare.briefs(tx, [memory.id], now).get(memory.id)
    found = hints.examine(services, principal, subject, readable, request.limit) if subject else []
    retired = (
        [] if memory.live(now) else [f"#{memory.id} is {views.state_of(memory, now)}, so it conflicts with nothing."]
    )
    return MemoryChecked(id=memory.id, conflicts=found, warnings=retired)


def _check_namespaces(services: Services, principal: Principal, request: CheckRequest) -> NamespacesChecked:
    """Newest first. The cursor is the id of the last memory checked."""
    now, vault = services.clock(), services.vault(principal)
    with vault.read() as tx:
        within, readable = reachable(tx, principal, request.namespace), reachable(tx, principal)
        ids = pairs.live_ids(tx, within, now, request.cursor, MEMORIES_A_CALL + 1)
        subjects = compare.briefs(tx, ids[:MEMORIES_A_CALL], now)
    found: dict[Ids, Finding] = {}
    described: list[ConflictPair] = []
    checked = 0
    while checked < min(len(ids), MEMORIES_A_CALL) and len(found) < request.limit:
        subject = subjects.get(ids[checked])
        checked += 1
        if subject is None:
            continue
        nearby = hints.nearby_ids(services, principal, subject, readable)
        with vault.read() as tx:
            for finding in hints.open_findings(tx, principal, subject, nearby, now):
                other = finding.earlier if finding.later is subject else finding.later
                on_earlier_page = request.cursor and other.id >= request.cursor and other.namespace in within
                unchanged = compare.briefs(tx, [subject.id], now).get(subject.id) == subject
                if finding.ids not in found and unchanged and not on_earlier_page:
                    found[finding.ids] = finding
                    described.append(describe.as_pair(tx, principal, finding, now))
    hints.keep_for(services, principal, list(found.values()))
    return NamespacesChecked(
        conflicts=described, checked=checked, next_cursor=ids[checked - 1] if checked < len(ids) else None
    )
