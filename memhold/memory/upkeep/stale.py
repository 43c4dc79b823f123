"""The notes that sync has marked as stale, and saying that one still holds."""

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, reachable
from memhold.memory.core.writer import writing
from memhold.schemas.editing import UpdateReply
from memhold.schemas.sync import ConfirmRequest, StaleNotes, StaleRequest
from memhold.storage.vault import memories, note_checks


def listing(services: Services, principal: Principal, request: StaleRequest) -> StaleNotes:
    now = services.clock()
    with services.vault(principal).read() as tx:
        ids = note_checks.stale(tx, reachable(tx, principal, request.namespace), now)
        shown = memories.previews(tx, ids[: request.limit])
    return StaleNotes(notes=[views.summary(shown[number], now) for number in ids[: request.limit]], total=len(ids))


def confirm(services: Services, principal: Principal, request: ConfirmRequest) -> UpdateReply:
    """Takes the mark away. Later syncs mark the note again only for something new."""
    with writing(services, principal) as writer:
        old = find(writer.tx, principal, request.id)
        principal.require(old.namespace, Level.WRITE, "confirm memories")
        new = writer.change(old, "confirm", stale=None)
    return UpdateReply(
        id=new.id, revision=new.revision, namespace=new.namespace, status="unchanged" if new is old else "updated"
    )
