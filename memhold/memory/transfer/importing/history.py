"""The oldest revisions of a memory whose history is too large to arrive with it."""

from memhold.auth.access import Level
from memhold.auth.principals import Actor
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in, find
from memhold.memory.core.writer import writing
from memhold.memory.transfer.importing import people, runs
from memhold.memory.transfer.importing.items import Drafter
from memhold.schemas.importing import HistoryReply, HistoryRequest
from memhold.storage.vault import imports, memories


def add(services: Services, actor: Actor, request: HistoryRequest) -> HistoryReply:
    """Adds the revisions that the item announced with `revisions_to_come`, and only to a memory of this import."""
    principal = acting_in(services, actor, request.tenant)
    draft = Drafter(principal, request.namespace, people.authors(services, principal)).draft(request.item)
    with writing(services, principal, request.import_id) as writer:
        run = runs.find(writer.tx, principal, request.import_id)
        memory = find(writer.tx, principal, request.id, forgotten_too=True)
        principal.require(memory.namespace, Level.WRITE, "import")
        if imports.import_of(writer.tx, memory.id) != run.id:
            return HistoryReply(added=0)
        missing = [
            writer.draft(**fields, id=memory.id, revision=number)
            for number, fields in enumerate(draft.earlier, request.first)
            if number < memory.revision and memories.earlier_revision(writer.tx, memory.id, number) is None
        ]
        writer.add_history(memory, missing)
    return HistoryReply(added=len(missing))
