"""What waits for a person's decision, and the one step that settles a conflict or a cluster of repeats."""

from typing import Annotated

from pydantic import Field

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, reachable
from memhold.memory.editing import forget, update
from memhold.memory.team import review
from memhold.memory.upkeep import sweep
from memhold.schemas.base import Arguments, Id, Ids, Reply, Result
from memhold.schemas.editing import ForgetRequest, UpdateRequest
from memhold.schemas.review import WaitingRequest
from memhold.storage.vault import pairs

COUNTED = 50


class KeepRequest(Arguments):
    id: Id
    over: Annotated[Ids, Field(min_length=1)]


class ReopenRequest(Arguments):
    ids: Annotated[Ids, Field(min_length=1)]


def waiting(services: Services, principal: Principal, request: Arguments) -> Result:
    """Each count stops at COUNTED, so that it is cheap enough for every page."""
    proposals = review.waiting(services, principal, WaitingRequest(limit=COUNTED))["proposals"]
    with services.vault(principal).read() as tx:
        readable = reachable(tx, principal)
        conflicts = pairs.standing(tx, "conflict", readable, readable, services.clock(), COUNTED)
    return {"proposals": len(proposals), "conflicts": len(conflicts)}


def fading(services: Services, principal: Principal, request: sweep.FadingRequest) -> Result:
    """A glance at what a sweep would take, and at what is next. It counts no further than it lists."""
    with services.vault(principal).read() as tx:
        writable = reachable(tx, principal, request.namespace, Level.WRITE)
        return sweep.outlook(tx, writable, services.clock(), request.days, request.limit, glance=True)


def keep(services: Services, principal: Principal, request: KeepRequest) -> Result:
    """The memory supersedes those beside it. One in another namespace is forgotten instead: to supersede that,
    the kept text would have to go there, in front of other readers.
    """
    with services.vault(principal).read() as tx:
        kept, *others = (find(tx, principal, memory_id) for memory_id in (request.id, *request.over))
    beside = tuple(other.id for other in others if other.namespace == kept.namespace)
    elsewhere = [other.id for other in others if other.id not in beside]
    outcomes: list[Reply] = (
        [update.update(services, principal, UpdateRequest(id=kept.id, supersedes=beside))] if beside else []
    )
    outcomes += [forget.forget(services, principal, ForgetRequest(id=memory_id)) for memory_id in elsewhere]
    proposed = any(outcome["status"] == "proposed" for outcome in outcomes)
    return {"id": kept.id, "status": "proposed" if proposed else "kept", "superseded": beside, "forgotten": elsewhere}


def reopen(services: Services, principal: Principal, request: ReopenRequest) -> Result:
    """Undoes `keep`."""
    for memory_id in request.ids:
        update.update(services, principal, UpdateRequest(id=memory_id, restore=True))
    return {"ids": list(request.ids)}
