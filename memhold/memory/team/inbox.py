"""What waits for a person's decision, and the one step that settles a conflict or a cluster of repeats."""

from collections.abc import Sequence

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Conflict, Invalid
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, reachable
from memhold.memory.core.writer import Writer, writing
from memhold.memory.editing import update
from memhold.memory.editing.proposing import propose
from memhold.memory.editing.supersession import require_current
from memhold.memory.team import review
from memhold.memory.upkeep import scan
from memhold.schemas.base import Arguments
from memhold.schemas.bulk import Total
from memhold.schemas.fields import Are, fields_that
from memhold.schemas.inbox import InboxCounts, KeepRequest, Kept, Uncompared, UncomparedRequest
from memhold.storage.records import Memory, new_id
from memhold.storage.vault import bulk_changes, note_checks, outlines, pairs

COUNTED = 50
_UNCOMPARED_COUNTED = 1000
_SCAN_SECONDS = 1.0


def waiting(services: Services, principal: Principal, request: Arguments) -> InboxCounts:
    """Each count stops at COUNTED, so that it is cheap enough for every page."""
    with services.vault(principal).read() as tx:
        readable = reachable(tx, principal)
        proposals = review.visible(tx, principal)[:COUNTED]
        conflicts = pairs.standing(tx, "conflict", readable, readable, services.clock(), COUNTED)
        stale = note_checks.stale(tx, readable, services.clock())[:COUNTED]
    return InboxCounts(proposals=len(proposals), conflicts=len(conflicts), stale=len(stale))


def uncompared(services: Services, principal: Principal, request: UncomparedRequest) -> Uncompared:
    """The memories that the scan for conflicts has not reached, such as those of a recent import."""
    with services.vault(principal).read() as tx:
        within = reachable(tx, principal, request.namespace)
    if request.compare:
        scan.try_catching_up(services, principal.tenant.id, within, _SCAN_SECONDS)
    with services.vault(principal).read() as tx:
        count = outlines.unscanned_up_to(tx, within, services.clock(), _UNCOMPARED_COUNTED + 1)
    return Uncompared(total=Total(count=min(count, _UNCOMPARED_COUNTED), exact=count <= _UNCOMPARED_COUNTED))


def keep(services: Services, principal: Principal, request: KeepRequest) -> Kept:
    """The memory supersedes those beside it, and those in another namespace are forgotten: all of it, or nothing.

    With `share`, it moves to the others' namespace and supersedes them there, so that their readers keep an answer.
    """
    with writing(services, principal, new_id("keep")) as writer:
        kept, *others = found = [find(writer.tx, principal, number) for number in (request.id, *request.over)]
        _require_as_seen(found, request.revisions)
        namespace = others[0].namespace if request.share else kept.namespace
        beside = [other for other in others if other.namespace == namespace]
        elsewhere = [other for other in others if other.namespace != namespace]
        done = [_supersede(writer, kept, beside)] if beside else []
        done += [_forget(writer, other) for other in elsewhere]
        bulk_changes.add(writer.tx, str(writer.batch), writer.author, "settle", len(others) * all(done), writer.now)
    return Kept(
        id=kept.id,
        status="kept" if all(done) else "proposed",
        namespace=namespace,
        superseded=[other.id for other in beside],
        forgotten=[other.id for other in elsewhere],
        batch=writer.batch if any(done) else None,
    )


def _require_as_seen(found: Sequence[Memory], revisions: Sequence[int]) -> None:
    if len({memory.id for memory in found}) < len(found):
        raise Invalid("A memory is named twice.")
    if revisions and len(revisions) != len(found):
        raise Invalid("`revisions` should have one number for each memory.")
    for memory, revision in zip(found, revisions, strict=False):
        if memory.revision != revision:
            raise Conflict(
                f"Nothing was changed: {memory.editor.name} changed #{memory.id} after this page was loaded. "
                "Look at it again."
            )


def _supersede(writer: Writer, kept: Memory, others: Sequence[Memory]) -> bool:
    """Returns False if that was only proposed."""
    principal, namespace, ids = writer.principal, others[0].namespace, [other.id for other in others]
    if namespace == kept.namespace or principal.can(namespace, Level.WRITE):
        fields = {} if namespace == kept.namespace else {"namespace": namespace}
        return update.apply(writer, kept, "update", fields, ids).status != "proposed"
    principal.require(kept.namespace, Level.WRITE, "give memories away")
    principal.require(namespace, Level.PROPOSE, "offer memories")
    require_current(writer.tx, principal, others)
    copy = {name: getattr(kept, name) for name in fields_that(Are.OFFERED)}
    propose(writer, "offer", namespace, copy | {"supersedes": ids}, kept)
    return False


def _forget(writer: Writer, memory: Memory) -> bool:
    """Returns False if that was only proposed."""
    if writer.principal.require(memory.namespace, Level.PROPOSE, "forget memories") < Level.WRITE:
        propose(writer, "forget", memory.namespace, {"state": "forgotten"}, memory)
        return False
    writer.change(memory, "forget", state="forgotten")
    return True
