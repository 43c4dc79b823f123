"""Links between memories. One is seen only by a caller who may read both ends."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Invalid, NotFound
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, find_previews, reachable
from memhold.memory.core.writer import writing
from memhold.memory.editing.supersession import predecessors, successors
from memhold.schemas.base import Arguments, Id, Number, Result, lower_case
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import links


def _relation(value: str) -> str:
    if not re.fullmatch("[a-z][a-z0-9_-]{0,31}", value):
        raise ValueError("should be a word of up to 32 letters, digits, '_' and '-', such as related or supports")
    return value


Relation = Annotated[str, BeforeValidator(lower_case), AfterValidator(_relation)]


class LinkRequest(Arguments):
    source_id: Id
    target_id: Id
    relation: Annotated[Relation, Field(description="related, supports, causes, part_of...")] = "related"
    remove: bool = False


class RelatedRequest(Arguments):
    id: Id
    depth: Annotated[Number, Field(ge=1, le=3)] = 1
    limit: Annotated[Number, Field(ge=1, le=100)] = 20


def link(services: Services, principal: Principal, request: LinkRequest) -> Result:
    if request.source_id == request.target_id:
        raise Invalid("A memory cannot be linked to itself.")
    if request.relation == "supersedes":
        raise Invalid("A link retires nothing. Use memory_update(id=NEW, supersedes=[OLD]).")
    with writing(services, principal) as writer:
        source, target = (find(writer.tx, principal, end) for end in (request.source_id, request.target_id))
        principal.require(source.namespace, Level.WRITE, "link memories")
        if not writer.set_link(source, target, request.relation, present=not request.remove) and request.remove:
            raise NotFound(f"There is no {request.relation} link from #{source.id} to #{target.id}.")
    status = "unlinked" if request.remove else "linked"
    return {"source_id": source.id, "target_id": target.id, "relation": request.relation, "status": status}


def related(services: Services, principal: Principal, request: RelatedRequest) -> Result:
    now = services.clock()
    with services.vault(principal).read() as tx:
        memory = find(tx, principal, request.id)
        chain = [("superseded_by", later) for later in successors(tx, principal, memory)]
        chain += [("supersedes", earlier) for earlier in predecessors(tx, principal, memory)]
        found = [
            views.summary(other, now) | {"relation": relation, "direction": "out", "via": memory.id}
            for relation, other in chain
        ]
        found += trail(tx, principal, memory, request.depth, request.limit + 1, now)
    return {"id": memory.id, "results": found[: request.limit], "more": len(found) > request.limit}


def trail(tx: Tx, principal: Principal, memory: Memory, depth: int, limit: int, now: float) -> list[Result]:
    """Linked memories, nearest first. `via` is the memory at the link's near end."""
    readable = reachable(tx, principal)
    found: list[Result] = []
    seen, frontier = {memory.id}, {memory.id}
    for _ in range(depth):
        steps = [
            (near, far, edge.relation, direction)
            for edge in links.touching(tx, frontier, readable, 2 * limit)
            for near, far, direction in (
                (edge.source_id, edge.target_id, "out"),
                (edge.target_id, edge.source_id, "in"),
            )
            if near in frontier and far not in seen
        ][: limit - len(found)]
        others = find_previews(tx, principal, {far for _, far, _, _ in steps})
        found += [
            views.summary(others[far], now) | {"relation": relation, "direction": direction, "via": near}
            for near, far, relation, direction in steps
        ]
        frontier = set(others)
        seen |= frontier
    return found
