"""Adding an import's links and supersessions, once the memories at both ends have their ids."""

from memhold.auth.access import Level
from memhold.auth.principals import Actor
from memhold.errors import Conflict, Forbidden, Invalid
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in, find_many
from memhold.memory.core.writer import Writer, writing
from memhold.memory.editing.supersession import leads_to
from memhold.memory.transfer.importing import runs
from memhold.memory.transfer.importing.items import UNKNOWN_SUCCESSOR
from memhold.schemas.importing import Failure, LinksReply, LinksRequest, NewLink
from memhold.storage.records import Memory
from memhold.storage.vault import imports


def add(services: Services, actor: Actor, request: LinksRequest) -> LinksReply:
    principal = acting_in(services, actor, request.tenant)
    added, failures = 0, []
    with writing(services, principal, request.import_id) as writer:
        run = runs.find(writer.tx, principal, request.import_id)
        for index, sent in enumerate(request.links):
            try:
                added += _add_one(writer, NewLink.parse(sent))
            except (Invalid, Forbidden, Conflict) as error:
                failures.append(Failure.model_validate({"index": index, **error.as_json()}))
        imports.change(writer.tx, run.id, linked=run.linked + added)
    return LinksReply(linked=added, failures=failures)


def _add_one(writer: Writer, link: NewLink) -> bool:
    """False if it is there, or if an end is gone: it was forgotten after an earlier run."""
    ends = find_many(writer.tx, writer.principal, [link.source_id, link.target_id])
    if len(ends) < 2:
        return False
    source, target = ends[link.source_id], ends[link.target_id]
    if link.relation == "supersedes":
        return _supersede(writer, source, target)
    writer.principal.require(source.namespace, Level.WRITE, "link memories")
    kept = {"author", "created_at"} if writer.principal.access.operator else set()
    made = link.model_dump(include=kept, exclude_none=True)
    return writer.set_link(source, target, link.relation, present=True, **made)


def _supersede(writer: Writer, newer: Memory, older: Memory) -> bool:
    writer.principal.require(older.namespace, Level.WRITE, "supersede memories")
    arrived_now = [imports.import_of(writer.tx, memory.id) == writer.batch for memory in (newer, older)]
    # If neither is new, this is a second run, which must not overrule someone who has brought the older one back.
    if not any(arrived_now) or older.superseded_by not in (None, UNKNOWN_SUCCESSOR):
        return False
    if leads_to(writer.tx, newer, older.id):
        raise Conflict("These two memories would supersede each other.")
    if older.superseded_by == UNKNOWN_SUCCESSOR:
        writer.name_successor(older, newer)
    elif newer.namespace != older.namespace:
        raise Invalid("A memory supersedes only one in its own namespace.")
    else:
        writer.supersede([older], newer)
    return True
