"""Exporting what a caller may read, or for the operator a whole tenant, as the records of a JSON Lines file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from memhold.auth import principals
from memhold.auth.access import Level
from memhold.auth.callers import as_of_now
from memhold.auth.principals import Actor, Principal
from memhold.clock import iso, iso_or_none
from memhold.errors import Unavailable
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in, reachable
from memhold.memory.transfer.importing import people
from memhold.schemas.exporting import (
    ExportedLink,
    ExportedMemory,
    ExportedVersion,
    ExportEnd,
    ExportHeader,
    ExportPage,
    ExportRecord,
    ExportRequest,
    PageRequest,
)
from memhold.schemas.fields import Are, fields_that
from memhold.storage import audit
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import counters, exports, memories
from memhold.text.export_format import JSONL_VERSION

PAGE_MEMORIES = 500
PAGE_BYTES = 2 << 20
# Later pages count as part of an export that was logged this recently.
_ONE_EXPORT_SECONDS = 3600


_EXPORTED, _TIMES = fields_that(Are.EXPORTED), fields_that(Are.EXPORTED | Are.TIME)
_SINCE_FORMAT_2 = tuple(name for name, field in ExportedVersion.model_fields.items() if not field.is_required())
# About what a revision takes in an export apart from its text.
_REVISION_BYTES = 500


def records(services: Services, actor: Actor, request: ExportRequest) -> Iterator[ExportRecord]:
    """Every line of the file. A refusal is raised by this call, before anything is sent.

    Taking a record may block, and no transaction stays open in between.
    """

    def after(last_id: int) -> ExportPage:
        return page(services, _still(services, actor), PageRequest(**dict(request), after=last_id))

    def all_from(current: ExportPage) -> Iterator[ExportRecord]:
        assert current.header
        yield current.header
        count = 0
        while True:
            count += len(current.memories)
            yield from current.memories
            if current.next is None:
                break
            current = after(current.next)
        yield ExportEnd(memories=count)

    return all_from(after(0))


def page(services: Services, actor: Actor, request: PageRequest) -> ExportPage:
    """Memories by id, up to about PAGE_BYTES. A history that is larger than that is streamed."""
    principal = acting_in(services, actor, request.tenant)
    with services.vault(principal).read() as tx:
        covered = _covered(tx, principal, request)
        exported, scope = _exported_from(principal, request, covered), exports.Scope(covered, request.include_forgotten)
        sizes = exports.sizes(tx, scope, request.after, PAGE_MEMORIES + 1)
        ids = memories.first_within(sizes[:PAGE_MEMORIES], PAGE_BYTES)
        found, room = [], PAGE_BYTES
        for memory, record in _without_history(tx, scope, ids):
            found.append(record)
            earlier = memories.history(tx, memory.id) if memory.revision > 1 else ()
            taken, room = _take((revision for revision in earlier if exported(revision.namespace)), room)
            if room < 0:
                record.stream_revisions(_history_in_parts(services, actor, request, covered, memory))
                break
            record.revisions = list(map(_version, taken))
        reply = ExportPage(memories=found, next=found[-1].id if len(sizes) > len(found) else None)
        if request.after and _logged_lately(tx, principal, services.clock()):
            return reply
        if not request.after:
            # The oldest format that holds everything, so that an older memhold can read whatever it could have written.
            version = JSONL_VERSION if any(map(exported, exports.namespaces_using(tx, scope, _SINCE_FORMAT_2))) else 1
            reply.header, reply.total = ExportHeader(version=version), exports.count(tx, scope)
        last_id = counters.current(tx, "id")
    _log(services, principal, request)
    if (header := reply.header) and principal.access.operator:
        header.tenant, header.last_id, header.people = (
            principal.tenant.name,
            last_id,
            people.listing(services, principal),
        )
    elif header:
        header.home = [name for name in covered if name == principal.home or principal.access.owns(name)]
    return reply


def _covered(tx: Tx, principal: Principal, request: ExportRequest) -> Sequence[str]:
    if principal.access.operator and request.namespaces is None:
        return exports.EVERYTHING
    return sorted({name for one in request.namespaces or ("*",) for name in reachable(tx, principal, one)})


def _still(services: Services, actor: Actor) -> Actor:
    """The caller with the rights that it has now, since a slow reader may outlast its access."""
    with services.store.accounts.read() as tx:
        return as_of_now(tx, actor, services.clock())


def _exported_from(principal: Principal, request: ExportRequest, covered: Sequence[str]) -> Callable[[str], bool]:
    """A revision is as private as the namespace that it was made in, so an export of `shared` holds no draft."""
    return lambda name: (request.namespaces is None or name in covered) and principal.can(name, Level.READ)


def _take(revisions: Iterable[Memory], room: int) -> tuple[list[Memory], int]:
    """Stops after the one that leaves less than no room. Returns them, and the room that is left."""
    taken = []
    for revision in revisions:
        taken.append(revision)
        if (room := room - memories.size_of(revision) - _REVISION_BYTES) < 0:
            break
    return taken, room


def _history_in_parts(
    services: Services, actor: Actor, request: ExportRequest, covered: Sequence[str], memory: Memory
) -> Iterator[ExportedVersion]:
    above, room = 0, -1
    while room < 0:
        principal = acting_in(services, _still(services, actor), request.tenant)
        principal.require(memory.namespace, Level.READ, "read")
        exported = _exported_from(principal, request, covered)
        with services.vault(principal).read() as tx:
            earlier = memories.history(tx, memory.id, above)
            taken, room = _take(
                (r for r in earlier if r.revision < memory.revision and exported(r.namespace)), PAGE_BYTES
            )
        yield from map(_version, taken)
        above = taken[-1].revision if taken else above


def _logged_lately(tx: Tx, principal: Principal, now: float) -> bool:
    since = now - _ONE_EXPORT_SECONDS
    return any(audit.newest(tx, principal.tenant.id, since=since, actor=principal.author.name, action="export"))


def _log(services: Services, principal: Principal, request: ExportRequest) -> None:
    # A full disk is the time when people most want their data out.
    with suppress(Unavailable), services.vault(principal).write() as tx:
        # Admins read this entry, so it neither names nor counts what may be private.
        target = "some namespaces" if request.namespaces else "all namespaces"
        principals.record(
            tx, principal, services.clock(), principal.tenant.id, "export", target, principal.access.end_user
        )


def _without_history(tx: Tx, scope: exports.Scope, ids: list[int]) -> Iterator[tuple[Memory, ExportedMemory]]:
    found = memories.get_many(tx, ids)
    links: dict[int, list[ExportedLink]] = defaultdict(list)
    for link in exports.links_from(tx, scope, ids):
        links[link.source_id].append(
            ExportedLink(relation=link.relation, to=link.target_id, author=link.author, created_at=iso(link.created_at))
        )
    successors = exports.covered_among(tx, scope, {m.superseded_by for m in found.values() if m.superseded_by})
    for memory in found.values():
        record = ExportedMemory(
            **_fields(memory),
            id=memory.id,
            author=memory.author.name,
            created_at=iso(memory.created_at),
            superseded_by=memory.superseded_by if memory.superseded_by in successors else None,
            links=links[memory.id],
            revisions=[],
        )
        yield memory, record


def _version(revision: Memory) -> ExportedVersion:
    return ExportedVersion(**_fields(revision))


def _fields(memory: Memory) -> dict[str, Any]:
    fields = {name: value for name in _EXPORTED if (value := getattr(memory, name)) or name not in _SINCE_FORMAT_2}
    fields |= {name: iso_or_none(fields[name]) for name in _TIMES}
    change = {"action": memory.action, "editor": memory.editor.name, "updated_at": iso(memory.updated_at)}
    return fields | change | {"superseded": memory.superseded_by is not None}
