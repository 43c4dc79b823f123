"""Makes a namespace's synced memories match their files. Sending a step again changes nothing more."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Invalid, TooLarge
from memhold.memory.core.fields import screen
from memhold.memory.core.services import Services
from memhold.memory.core.writer import PART_BYTES, PART_MEMORIES, Writer
from memhold.memory.editing.supersession import leads_to
from memhold.memory.transfer.sync import runs
from memhold.schemas.fields import same_value
from memhold.schemas.sync import Changed, Part, PartOutcome, PartsReply, PartsRequest, RemoveRequest, Status
from memhold.storage.records import Memory
from memhold.storage.vault import memories, syncs

CONTINUES = "continues"
_FROM_THE_FILE = {"path", "title", "content", "content_type", "tags", "metadata", "url"}
_PATHS_A_TRANSACTION = 50


class _Screened(NamedTuple):
    part: Part
    fields: dict[str, Any]
    outcome: PartOutcome


def put(services: Services, principal: Principal, request: PartsRequest) -> PartsReply:
    principal.require(request.namespace, Level.WRITE, "sync")
    outcomes, screened = [], []
    for sent in request.parts:
        try:
            screened.append(_screen(principal, Part.parse(sent)))
            outcomes.append(screened[-1].outcome)
        except (Invalid, TooLarge) as error:
            outcomes.append(PartOutcome(status="failed", messages=[error.message]))
    for group in _groups(screened):
        with runs.step(services, principal, request) as writer:
            for part, fields, outcome in group:
                outcome.status = _put(writer, request.namespace, part, fields)
    return PartsReply(outcomes=outcomes)


def remove(services: Services, principal: Principal, request: RemoveRequest) -> Changed:
    """Archives the memories of files that are gone. A file that returns gets its memory back."""
    changed = 0
    for start in range(0, len(request.paths), _PATHS_A_TRANSACTION):
        with runs.step(services, principal, request) as writer:
            for path in request.paths[start : start + _PATHS_A_TRANSACTION]:
                changed += sum(_retire(writer, *holder) for holder in syncs.holders(writer.tx, request.namespace, path))
    return Changed(changed=changed)


def _screen(principal: Principal, part: Part) -> _Screened:
    fields, warnings = screen(principal.tenant.policy, {name: getattr(part, name) for name in _FROM_THE_FILE})
    if fields["path"] != part.path:
        raise Invalid("Its name looks like a secret. Rename the file, or exclude it.")
    if part.part > part.parts:
        raise Invalid("`part` should not be greater than `parts`.")
    if fields["url"] != part.url:
        fields["url"] = None
    return _Screened(part, fields, PartOutcome(status="unchanged", messages=warnings))


def _groups(screened: Sequence[_Screened]) -> Iterator[list[_Screened]]:
    """A transaction each, so that other writers get their turn."""
    group: list[_Screened] = []
    size = 0
    for one in screened:
        group.append(one)
        size += memories.size_of(one.fields)
        if size >= PART_BYTES or len(group) == PART_MEMORIES:
            yield group
            group, size = [], 0
    if group:
        yield group


def _put(writer: Writer, namespace: str, part: Part, fields: dict[str, Any]) -> Status:
    tx = writer.tx
    moved = syncs.holders(tx, namespace, part.moved_from) if part.moved_from else []
    holders = [*moved, *syncs.holders(tx, namespace, part.path)]
    old = _holder(writer, holders, part.part)
    fields = fields | _standing(writer, namespace, part, old)
    date = next(moment for moment in (part.occurred_at, part.modified_at, writer.now) if moment is not None)
    status: Status
    if old is None:
        status = "added"
        new = writer.create(writer.draft(namespace=namespace, action="sync", occurred_at=date, **fields))
    else:
        # A file that is only sent again, as from a fresh clone, keeps its date.
        edited = any(not same_value(getattr(old, name), value) for name, value in fields.items() if name != "url")
        fields["occurred_at"] = date if edited or part.occurred_at is not None else old.occurred_at
        new = writer.change(old, "sync", **fields)
        came_back = old.state != "live" and new.state == "live"
        status = "moved" if old.path != new.path else "added" if came_back else "unchanged" if new is old else "updated"
    if new is not old:
        syncs.note_first_change(tx, str(writer.batch), new)
    syncs.record(tx, new, part.part, part.parts, part.digest, part.standing)
    if before := _holder(writer, holders, part.part - 1):
        writer.set_link(new, before, CONTINUES, present=True)
    last = part.part == part.parts
    extra = [(n, i) for n, i in holders if i != new.id and (n == part.part or (last and n > part.part))]
    shrank = sum(_retire(writer, *holder) for holder in extra)
    for _, memory_id in extra:
        if surplus := memories.get(tx, memory_id):
            writer.set_link(surplus, new, CONTINUES, present=False)
    return "updated" if shrank and status == "unchanged" else status


def _holder(writer: Writer, holders: Sequence[tuple[int, int]], part: int) -> Memory | None:
    return next(memories.each(writer.tx, (memory_id for number, memory_id in holders if number == part)), None)


def _standing(writer: Writer, namespace: str, part: Part, old: Memory | None) -> dict[str, Any]:
    """A record whose successor is in the mirror is superseded by it. Any other retired one is archived."""
    holders = syncs.holders(writer.tx, namespace, part.superseded_by) if part.superseded_by else []
    successor = _holder(writer, holders, 1)
    if successor and not (old and (successor.id == old.id or leads_to(writer.tx, successor, old.id))):
        return {"state": "live", "superseded_by": successor.id, "valid_until": successor.occurred_at}
    state = "archived" if part.retired or part.superseded_by else "live"
    return {"state": state, "superseded_by": None, "valid_until": None}


def _retire(writer: Writer, part: int, memory_id: int) -> bool:
    old = memories.get(writer.tx, memory_id)
    if old is None:
        return False
    new = writer.change(old, "sync", state="archived") if old.state == "live" else old
    if new is not old:
        syncs.note_first_change(writer.tx, str(writer.batch), new)
    syncs.record(writer.tx, new, part, part, "")
    return new is not old
