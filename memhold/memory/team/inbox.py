"""What waits for a person's decision, and the one step that settles a conflict or a cluster of repeats."""

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, reachable
from memhold.memory.editing import forget, update
from memhold.memory.team import review
from memhold.memory.upkeep import sweep
from memhold.schemas.base import Arguments
from memhold.schemas.editing import ForgetReply, ForgetRequest, UpdateReply, UpdateRequest
from memhold.schemas.inbox import InboxCounts, KeepRequest, Kept, Reopened, ReopenRequest
from memhold.schemas.review import WaitingRequest
from memhold.schemas.upkeep import FadingRequest, Outlook
from memhold.storage.vault import note_checks, pairs

COUNTED = 50


def waiting(services: Services, principal: Principal, request: Arguments) -> InboxCounts:
    """Each count stops at COUNTED, so that it is cheap enough for every page."""
    proposals = review.waiting(services, principal, WaitingRequest(limit=COUNTED)).proposals
    with services.vault(principal).read() as tx:
        readable = reachable(tx, principal)
        conflicts = pairs.standing(tx, "conflict", readable, readable, services.clock(), COUNTED)
        stale = note_checks.stale(tx, readable, services.clock())[:COUNTED]
    return InboxCounts(proposals=len(proposals), conflicts=len(conflicts), stale=len(stale))


def fading(services: Services, principal: Principal, request: FadingRequest) -> Outlook:
    """A glance at what a sweep would take, and at what is next. It counts no further than it lists."""
    with services.vault(principal).read() as tx:
        writable = reachable(tx, principal, request.namespace, Level.WRITE)
        return sweep.outlook(tx, writable, services.clock(), request.days, request.limit, glance=True)


def keep(services: Services, principal: Principal, request: KeepRequest) -> Kept:
    """The memory supersedes those beside it. One in another namespace is forgotten instead: to supersede that,
    the kept text would have to go there, in front of other readers.
    """
    with services.vault(principal).read() as tx:
        kept, *others = (find(tx, principal, memory_id) for memory_id in (request.id, *request.over))
    beside = tuple(other.id for other in others if other.namespace == kept.namespace)
    elsewhere = [other.id for other in others if other.id not in beside]
    outcomes: list[UpdateReply | ForgetReply] = (
        [update.update(services, principal, UpdateRequest(id=kept.id, supersedes=beside))] if beside else []
    )
    outcomes += [forget.forget(services, principal, ForgetRequest(id=memory_id)) for memory_id in elsewhere]
    proposed = any(outcome.status == "proposed" for outcome in outcomes)
    return Kept(id=kept.id, status="proposed" if proposed else "kept", superseded=list(beside), forgotten=elsewhere)


def reopen(services: Services, principal: Principal, request: ReopenRequest) -> Reopened:
    """Undoes `keep`."""
    for memory_id in request.ids:
        update.update(services, principal, UpdateRequest(id=memory_id, restore=True))
    return Reopened(ids=list(request.ids))
