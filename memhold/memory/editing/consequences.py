"""What a change to one memory would take from its readers, so that a page can ask first or leave a button out."""

from memhold.auth.principals import Principal
from memhold.errors import Forbidden
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find
from memhold.memory.editing.forget import require_erasable
from memhold.memory.editing.supersession import predecessors, successors
from memhold.schemas.consequences import Stakes, StakesRequest


def stakes(services: Services, principal: Principal, request: StakesRequest) -> Stakes:
    now = services.clock()
    with services.vault(principal).read() as tx:
        memory = find(tx, principal, request.id, forgotten_too=True)
        latest = [later for later in successors(tx, principal, memory)[-1:] if later.live(now)]
        earlier = predecessors(tx, principal, memory) if memory.superseded_by is None else []
        try:
            require_erasable(tx, principal, memory)
        except Forbidden:
            erasable = False
        else:
            erasable = True
    return Stakes(
        memory=views.heading(memory, now),
        own=principal.wrote(memory.author),
        erasable=erasable,
        current=views.heading(latest[0], now) if latest else None,
        corrected=[views.heading(other, now) for other in earlier if other.superseded_by == memory.id],
    )
