"""Reverts what one agent did since some moment, or one batch, leaving what others did to the same memories."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from typing import Any

from memhold.auth.access import Level
from memhold.auth.principals import Actor, Principal
from memhold.errors import Invalid, QuotaExceeded
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in
from memhold.memory.core.writer import Writer, writing
from memhold.periods import period
from memhold.schemas.base import Result
from memhold.schemas.fields import Are, fields_that
from memhold.schemas.governance import UndoReply, UndoRequest
from memhold.storage import audit
from memhold.storage.interface import Tx
from memhold.storage.records import Memory, new_id
from memhold.storage.vault import links, memories

SHOWN = 100
_PER_TRANSACTION = 100
# An undo passes a full quota, but stores the whole text again, so undoing in a loop must come to an end.
_UNDOS_PAST_QUOTA = 3
_FIELDS = fields_that(Are.UNDONE)
_TEXTS = fields_that(Are.UNDONE | Are.REDACTED)


@dataclass
class _Step:
    """`fields` would be put back; `kept` says why something else would not."""

    memory: Memory
    fields: dict[str, Any] = field(default_factory=dict)
    kept: str | None = None


def undo(services: Services, actor: Actor, request: UndoRequest) -> UndoReply:
    if bool(request.agent) == bool(request.batch) or (request.agent and not request.since):
        raise Invalid("Say what to undo: `agent` with `since` (such as 2h), or a `batch`.")
    principal = acting_in(services, actor, request.tenant)
    zone = principal.tenant.policy.time_zone
    since = period("since", request.since, services.clock(), zone).start if request.since else 0

    def chosen(revision: Memory) -> bool:
        by_them = revision.editor.name == request.agent if request.agent else revision.batch == request.batch
        return by_them and revision.updated_at >= since

    batch, vault = new_id("undo"), services.vault(principal)
    with vault.read() as tx:
        ids = memories.changed_by(tx, editor=request.agent, batch=request.batch, since=since)
        relinks = list(_relinks(tx, principal, request, since))
    reverted: list[Result] = []
    kept: list[Result] = []
    keyed: list[int] = []

    def plan(tx: Tx, part: Sequence[int]) -> list[_Step]:
        writer = Writer(services, principal, tx, services.clock())
        steps = [_if_room(writer, step) for memory_id in part if (step := _step(tx, principal, memory_id, chosen))]
        reverted.extend(_view(principal, step.memory) | _effect(step) for step in steps if step.fields)
        kept.extend(_view(principal, step.memory) | {"reason": step.kept} for step in steps if step.kept)
        return steps

    for part in _parts(ids):
        if request.apply:
            with writing(services, principal, batch) as writer:
                for step in plan(writer.tx, part):
                    changed = writer.change(step.memory, "undo", **step.fields)
                    if step.fields and _holds_key(changed):
                        keyed.append(changed.id)
        else:
            with vault.read() as tx:
                plan(tx, part)
    # Only now: until every step is taken, a key's other holder may be one that is still to be reverted.
    for part in _parts(keyed):
        with writing(services, principal, batch) as writer:
            kept.extend(_give_way(writer, part))
    if request.apply and relinks:
        with writing(services, principal, batch) as writer:
            for source_id, target_id, relation, present in relinks:
                if ends := _linkable(writer.tx, principal, source_id, target_id):
                    writer.set_link(*ends, relation, present=present)
    return UndoReply.model_validate(
        {
            "applied": request.apply,
            "batch": batch if request.apply and (reverted or relinks) else None,
            "memories": len(reverted),
            "links": len(relinks),
            "left": len(kept),
            "changes": reverted[:SHOWN],
            "kept": kept[:SHOWN],
        }
    )


def _parts(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return (ids[start : start + _PER_TRANSACTION] for start in range(0, len(ids), _PER_TRANSACTION))


def _step(tx: Tx, principal: Principal, memory_id: int, chosen: Callable[[Memory], bool]) -> _Step | None:
    memory = memories.get(tx, memory_id)
    if memory is None or not principal.can(memory.namespace, Level.READ):
        return None
    history = [
        *reversed(memories.earlier_revisions(tx, memory_id, below=memory.revision, limit=memory.revision)),
        memory,
    ]
    # Only the revisions since it last arrived from somewhere that the caller cannot read.
    history = list(takewhile(lambda r: principal.can(r.namespace, Level.READ), reversed(history)))[::-1]
    if not any(map(chosen, history)):
        return None
    step = _Step(memory)
    if not chosen(history[0]):
        _revert(step, principal, history, chosen)
    elif history[0].revision > 1:
        _revert(step, principal, history, chosen)
        step.kept = "it was moved here from a namespace that you cannot read"
    elif memory.state != "forgotten":
        if any(later.content != earlier.content and not chosen(later) for earlier, later in pairwise(history)):
            step.kept = "someone else has rewritten it since"
        else:
            step.fields["state"] = "forgotten"
    for namespace in (memory.namespace, step.fields.get("namespace", memory.namespace)):
        if step.fields and not principal.can(namespace, Level.WRITE):
            return _Step(memory, kept=f"you may not write in {namespace}")
    return step


def _if_room(writer: Writer, step: _Step) -> _Step:
    adds = step.fields and step.fields.get("state") != "forgotten"
    if adds and memories.times_undone(writer.tx, step.memory) >= _UNDOS_PAST_QUOTA:
        try:
            writer.check_quota(0, memories.size_of(step.memory))
        except QuotaExceeded:
            return _Step(step.memory, kept="the team's quota is full, and this has been undone several times already")
    return step


def _revert(step: _Step, principal: Principal, history: Sequence[Memory], chosen: Callable[[Memory], bool]) -> None:
    """A move is taken back only if that shows nobody new what was written after it."""
    _revert_fields(step, history, chosen, _FIELDS)
    home, private = step.fields.get("namespace"), principal.access.is_private
    if home is None or (private(home) and not private(step.memory.namespace)):
        return
    for name in _TEXTS:
        text = step.fields.get(name, getattr(step.memory, name))
        if text not in (getattr(revision, name) for revision in history if revision.namespace == home):
            step.fields.clear()
            _revert_fields(step, history, chosen, _FIELDS[1:])
            step.kept = f"it stays here, since its {name} was changed after the move and was never in {home}"
            return


def _revert_fields(
    step: _Step, history: Sequence[Memory], chosen: Callable[[Memory], bool], names: Sequence[str]
) -> None:
    """Each field goes back to before the chosen changes at the end of its history. Another's later change stands."""
    overwritten = []
    for name in names:
        changes = [(old, new) for old, new in pairwise(history) if getattr(old, name) != getattr(new, name)]
        current = getattr(step.memory, name)
        if trailing := list(takewhile(lambda change: chosen(change[1]), reversed(changes))):
            before = trailing[-1][0]
            home = step.fields.get("namespace", step.memory.namespace)
            seen_there = (getattr(revision, name) for revision in history if revision.namespace == home)
            if name in _TEXTS and getattr(before, name) not in seen_there:
                step.kept = f"its earlier {name} was never in {home}, and a move exposes no earlier revision"
            elif getattr(before, name) != current:
                step.fields[name] = getattr(before, name)
                if name == "superseded_by":
                    step.fields["valid_until"] = before.valid_until
        elif (earlier := [getattr(old, name) for old, new in changes if chosen(new)]) and current not in earlier:
            overwritten.append(name)
    if overwritten:
        step.kept = f"someone else has changed its {', '.join(overwritten)} since"


def _holds_key(memory: Memory) -> bool:
    return memory.key is not None and memory.state == "live" and memory.superseded_by is None


def _give_way(writer: Writer, ids: Sequence[int]) -> Iterator[Result]:
    """A key has one current holder, and it may have got a new one since. Yields those that became history."""
    for memory in memories.get_many(writer.tx, ids).values():
        if not (_holds_key(memory) and writer.principal.can(memory.namespace, Level.WRITE)):
            continue
        holders = memories.holding_key(writer.tx, memory.namespace, str(memory.key))
        if others := [holder for holder in holders if holder.id != memory.id]:
            writer.supersede([memory], others[-1])
            reason = f"#{others[-1].id} holds its key now, so it came back as history"
            yield _view(writer.principal, memory) | {"reason": reason}


def _relinks(tx: Tx, principal: Principal, request: UndoRequest, since: float) -> Iterator[tuple[int, int, str, bool]]:
    """Each link that differs from before the first chosen change to it, and whether it was there then."""
    before: dict[tuple[int, int, str], bool] = {}
    for entry in audit.newest(tx, principal.tenant.id, since=since, actor=request.agent):
        if entry.action in ("memory.link", "memory.unlink") and request.batch in (None, entry.detail.get("batch")):
            before[int(entry.target), entry.detail["to"], entry.detail["relation"]] = entry.action == "memory.unlink"
    for (source_id, target_id, relation), present in before.items():
        if links.exists(tx, source_id, target_id, relation) != present and _linkable(
            tx, principal, source_id, target_id
        ):
            yield source_id, target_id, relation, present


def _linkable(tx: Tx, principal: Principal, source_id: int, target_id: int) -> tuple[Memory, Memory] | None:
    source, target = memories.get(tx, source_id), memories.get(tx, target_id)
    if (
        source
        and target
        and principal.can(source.namespace, Level.WRITE)
        and principal.can(target.namespace, Level.READ)
    ):
        return source, target
    return None


def _view(principal: Principal, memory: Memory) -> Result:
    title = None if principal.access.operator else views.title_of(memory)
    return {"id": memory.id, "title": title, "namespace": memory.namespace}


def _effect(step: _Step) -> Result:
    if step.fields.get("state") == "forgotten":
        return {"effect": "forget"}
    return {"effect": f"put back {', '.join(name for name in step.fields if name != 'valid_until')}"}
