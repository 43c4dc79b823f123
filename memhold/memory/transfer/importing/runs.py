"""An import from its beginning to its end, and whose it is."""

from memhold.auth.access import Level
from memhold.auth.principals import Actor, Principal
from memhold.clock import iso
from memhold.errors import NotFound
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in
from memhold.memory.core.writer import writing
from memhold.memory.transfer.importing import people
from memhold.schemas.importing import (
    BeginReply,
    BeginRequest,
    FinishReply,
    ImportList,
    ImportListRequest,
    ImportRequest,
    ImportView,
)
from memhold.storage.interface import Tx
from memhold.storage.records import new_id
from memhold.storage.vault import counters, imports
from memhold.storage.vault.imports import Import
from memhold.text.secrets import redact


def begin(services: Services, actor: Actor, request: BeginRequest) -> BeginReply:
    """Takes up the caller's unfinished import of the same source, if there is one."""
    principal = acting_in(services, actor, request.tenant)
    if request.namespace or principal.access.ceiling < Level.WRITE:
        principal.require(request.namespace or principal.home, Level.WRITE, "import")
    if request.dry_run:
        return BeginReply(import_id=None)
    exported = request.exported if principal.access.operator and not request.namespace else None
    with services.vault(principal).read() as tx:
        for earlier in imports.every(tx):
            same = (earlier.source, earlier.state, earlier.author) == (request.source, "unfinished", principal.author)
            # After an undo or an erasure, what comes before its resume point is no longer all there.
            if same and _is_own(principal, earlier) and imports.standing(tx, earlier.id) == earlier.imported:
                return BeginReply(import_id=earlier.id, position=earlier.position, imported=earlier.imported)
    warnings = people.bring(services, principal, exported.people) if exported else []
    with writing(services, principal) as writer:
        label = redact(request.label, principal.tenant.policy.secret_patterns).text
        credential_id = principal.credential.id if principal.credential else None
        new = Import(new_id("import"), request.source, label, writer.now, principal.author, credential_id)
        imports.insert(writer.tx, new)
        if exported:
            # Otherwise a save made meanwhile could take an id that is still to come.
            counters.raise_to(writer.tx, "id", exported.last_id)
    return BeginReply(import_id=new.id, warnings=warnings)


def finish(services: Services, actor: Actor, request: ImportRequest) -> FinishReply:
    """An import that added nothing leaves no record."""
    principal = acting_in(services, actor, request.tenant)
    with writing(services, principal) as writer:
        found = find(writer.tx, principal, request.import_id)
        imports.change(writer.tx, found.id, state="finished")
        # Embedding while the batches came would have slowed them. An unfinished import's is started by any search.
        writer.tx.after_commit(lambda: services.search.embedder.wake(principal.tenant.id))
        return FinishReply(import_id=None if imports.delete_if_empty(writer.tx, found.id) else found.id)


def listing(services: Services, actor: Actor, request: ImportListRequest) -> ImportList:
    """The caller's own, newest first."""
    principal = acting_in(services, actor, request.tenant)
    with services.vault(principal).read() as tx:
        own = [found for found in imports.every(tx) if _is_own(principal, found)]
        if request.cursor:
            own = own[own.index(find(tx, principal, request.cursor)) + 1 :]
        page = [_view(tx, found) for found in own[: request.limit]]
    more = len(own) > len(page)
    return ImportList(imports=page, more=more, next_cursor=page[-1].id if more else None)


def find(tx: Tx, principal: Principal, import_id: str) -> Import:
    found = imports.get(tx, import_id)
    if found is None or not _is_own(principal, found):
        raise NotFound("You have made no import with that id. See `memhold import --list`.")
    return found


def _is_own(principal: Principal, found: Import) -> bool:
    """A label and a count tell of namespaces that a narrowed credential may not reach, so it sees only its own."""
    if principal.credential and principal.credential.namespaces is not None:
        return found.credential_id == principal.credential.id
    return principal.access.operator or principal.wrote(found.author)


def _view(tx: Tx, found: Import) -> ImportView:
    return ImportView(
        id=found.id,
        label=found.label,
        state="undone" if imports.undone_ids(tx, found.id, 0, 1) else found.state,
        imported=found.imported,
        author=found.author.name,
        created_at=iso(found.created_at),
    )
