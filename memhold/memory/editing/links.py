"""Links between memories. One is seen only by a caller who may read both ends."""

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Invalid, NotFound
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, find_previews, reachable
from memhold.memory.core.writer import writing
from memhold.memory.editing.supersession import predecessors, successors
from memhold.schemas.editing import LinkReply, LinkRequest, RelatedMemory, RelatedReply, RelatedRequest
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import links


def link(services: Services, principal: Principal, request: LinkRequest) -> LinkReply:
    if request.source_id == request.target_id:
        raise Invalid("A memory cannot be linked to itself.")
    if request.relation == "supersedes":
        raise Invalid("A link retires nothing. Use memory_update(id=NEW, supersedes=[OLD]).")
    with writing(services, principal) as writer:
        source, target = (find(writer.tx, principal, end) for end in (request.source_id, request.target_id))
        principal.require(source.namespace, Level.WRITE, "link memories")
        if not writer.set_link(source, target, request.relation, present=not request.remove) and request.remove:
            raise NotFound(f"There is no {request.relation} link from #{source.id} to #{target.id}.")
    return LinkReply(
        source_id=source.id,
        target_id=target.id,
        relation=request.relation,
        status="unlinked" if request.remove else "linked",
    )


def related(services: Services, principal: Principal, request: RelatedRequest) -> RelatedReply:
    now = services.clock()
    with services.vault(principal).read() as tx:
        memory = find(tx, principal, request.id)
        chain = [("superseded_by", later) for later in successors(tx, principal, memory)]
        chain += [("supersedes", earlier) for earlier in predecessors(tx, principal, memory)]
        found = [
            RelatedMemory(**dict(views.summary(other, now)), relation=relation, direction="out", via=memory.id)
            for relation, other in chain
        ]
        found += trail(tx, principal, memory, request.depth, request.limit + 1, now)
    return RelatedReply(id=memory.id, results=found[: request.limit], more=len(found) > request.limit)


def trail(tx: Tx, principal: Principal, memory: Memory, depth: int, limit: int, now: float) -> list[RelatedMemory]:
    """Linked memories, nearest first. `via` is the memory at the link's near end."""
    readable = reachable(tx, principal)
    found: list[RelatedMemory] = []
    seen, frontier = {memory.id}, {memory.id}
    for _ in range(depth):
        steps = [
            (near, far, edge.relation, outward)
            for edge in links.touching(tx, frontier, readable, 2 * limit)
            for near, far, outward in (
                (edge.source_id, edge.target_id, True),
                (edge.target_id, edge.source_id, False),
            )
            if near in frontier and far not in seen
        ][: limit - len(found)]
        others = find_previews(tx, principal, {far for _, far, _, _ in steps})
        found += [
            RelatedMemory(
                **dict(views.summary(others[far], now)),
                relation=relation,
                direction="out" if outward else "in",
                via=near,
            )
            for near, far, relation, outward in steps
        ]
        frontier = set(others)
        seen |= frontier
    return found
