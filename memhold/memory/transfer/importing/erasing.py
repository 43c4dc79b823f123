"""Erasing what an undone import left forgotten, which frees its quota. A step at a time, so that it holds up nobody."""

from contextlib import suppress

from memhold.auth.principals import Actor
from memhold.errors import Conflict, Forbidden
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in
from memhold.memory.core.writer import PART_BYTES, PART_MEMORIES, writing
from memhold.memory.editing import forget
from memhold.memory.transfer.importing import runs
from memhold.schemas.importing import ImportEraseReply, ImportEraseRequest
from memhold.storage.vault import imports, memories


def erase(services: Services, actor: Actor, request: ImportEraseRequest) -> ImportEraseReply:
    """Call it until `next` is null."""
    principal = acting_in(services, actor, request.tenant)
    with writing(services, principal) as writer:
        run = runs.find(writer.tx, principal, request.import_id)
        waiting = imports.undone_ids(writer.tx, run.id, request.after, PART_MEMORIES + 1)
        ids = memories.first_within(memories.sizes(writer.tx, waiting[:PART_MEMORIES]), PART_BYTES)
        if not (ids or request.after or run.state == "undone"):
            raise Conflict(f"Only what an undo forgot is erased. First: memhold undo --batch {run.id}")
        doomed = []
        for memory in memories.get_many(writer.tx, ids).values():
            with suppress(Forbidden):
                forget.require_erasable(writer.tx, principal, memory)
                doomed.append(memory)
        if doomed:
            forget.erase(writer, doomed)
            imports.change(writer.tx, run.id, state="undone")
    done = len(ids) == len(waiting)
    warnings = forget.finish_erasure(services, principal) if done else []
    return ImportEraseReply(erased=len(doomed), next=None if done else ids[-1], warnings=warnings)
