"""Reverts what one agent did since some moment, or one batch, leaving what others did to the same memories.

It plans every step first, so a preview and the undo itself run the same code.
"""

from collections.abc import Collection

from memhold.auth.principals import Actor, Operator, Principal
from memhold.clock import iso
from memhold.errors import Invalid, NotFound, QuotaExceeded
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in
from memhold.memory.core.writer import Writer, in_parts, writing
from memhold.memory.editing import forget, undo_extras
from memhold.memory.editing.undo_chains import ChainRepair
from memhold.memory.editing.undo_steps import Step, Target, step_for
from memhold.periods import period
from memhold.schemas.governance import UndoChange, UndoEntry, UndoException, UndoReply, UndoRequest
from memhold.schemas.names import author_spellings
from memhold.storage import audit
from memhold.storage.accounts import agents, users
from memhold.storage.interface import Tx
from memhold.storage.records import new_id
from memhold.storage.vault import bulk_changes, memories

SHOWN = 100
_END_OF_TIME = 1e12
_LINKS_PER_TRANSACTION = 200
# An undo may go past a full quota, but it can store text again, so undoing in a loop must come to an end.
_UNDOS_PAST_QUOTA = 3


def undo(services: Services, actor: Actor, request: UndoRequest) -> UndoReply:
    principal = acting_in(services, actor, request.tenant)
    if request.agent:
        known = (name for name in author_spellings(request.agent) if _is_known(services, principal, name))
        request = request.model_copy(update={"agent": next(known, request.agent)})
    target = _target(request, principal, services.clock())
    steps = _plan(services, principal, target)
    with services.vault(principal).read() as tx:
        relinks = undo_extras.relinks(tx, principal, target)
        rejected = undo_extras.rejections(tx, principal, target)
        withdrawals = undo_extras.withdrawals(tx, principal, target, services.clock())
    if target.agent and not (steps or relinks or _is_known(services, principal, target.agent)):
        raise NotFound(f"{principal.tenant.name} has had no agent named {target.agent!r}. See `memhold agent list`.")
    batch, warnings = new_id("undo"), []
    if request.apply:
        _apply(services, principal, batch, steps.values())
        _apply(services, principal, batch, _late_repairs(services, principal, target, steps))
        for start in range(0, len(relinks), _LINKS_PER_TRANSACTION):
            with writing(services, principal, batch) as writer:
                for link in relinks[start : start + _LINKS_PER_TRANSACTION]:
                    undo_extras.relink(writer, *link)
        with writing(services, principal, batch) as writer:
            withdrawals.apply(writer)
            undo_extras.reopen(writer, rejected)
            if target.batch and (rejected or any(step.fields for step in steps.values())):
                bulk_changes.mark_undone(writer.tx, target.batch, batch)
        warnings = forget.scrub(services, principal) if withdrawals.waiting else []
    changed = [step for _, step in sorted(steps.items()) if step.fields]
    kept = [step for _, step in sorted(steps.items()) if step.kept]
    with services.vault(principal).read() as tx:
        return UndoReply(
            applied=request.apply,
            batch=batch if request.apply and (changed or relinks) else None,
            since=iso(target.since) if request.since else None,
            until=iso(target.until) if target.until < _END_OF_TIME else None,
            memories=len(changed),
            links=len(relinks),
            proposals=len(rejected),
            withdrawn=withdrawals.counts(),
            left=len(kept),
            changes=[UndoChange(**dict(_entry(tx, principal, step)), effect=step.effect) for step in changed[:SHOWN]],
            kept=[UndoException(**dict(_entry(tx, principal, step)), reason=str(step.kept)) for step in kept[:SHOWN]],
            warnings=warnings,
        )


def _target(request: UndoRequest, principal: Principal, now: float) -> Target:
    if bool(request.agent) == bool(request.batch) or (request.agent and not request.since):
        raise Invalid("Say what to undo: `agent` with `since` (such as 2h), or a `batch`.")
    zone = principal.tenant.policy.time_zone
    since = period("since", request.since, now, zone).start if request.since else 0
    until = period("until", request.until, now, zone).start if request.until else now
    if request.batch and not request.until:
        until = _END_OF_TIME  # an import keeps its revisions' times, whatever they are
    # To the millisecond, as they appear in the reply.
    return Target(request.agent, request.batch, round(since, 3), round(until, 3))


def _is_known(services: Services, principal: Principal, name: str) -> bool:
    """An agent or a person at the console, also one that has been removed."""
    tenant_id, person = principal.tenant.id, name.removesuffix(" (console)")
    with services.store.accounts.read() as tx:
        present = agents.named(tx, tenant_id, name) if person == name else users.named(tx, tenant_id, person)
        removal = "agent.remove" if person == name else "user.remove"
        logged = (audit.newest(tx, tenant_id, action=action, target=person) for action in (removal, "agent.create"))
        return name == Operator.author.name or present is not None or any(map(any, logged))


def _plan(services: Services, principal: Principal, target: Target) -> dict[int, Step]:
    vault = services.vault(principal)
    steps: dict[int, Step] = {}
    with vault.read() as tx:
        ids = memories.changed_by(tx, editor=target.agent, batch=target.batch, since=target.since)
    for part in in_parts(vault, ids):
        with vault.read() as tx:
            for memory_id in part:
                if step := step_for(tx, principal, memory_id, target):
                    _check_room(Writer(services, principal, tx, services.clock()), step)
                    # One that stays out of the caller's sight is no part of any chain that it can see.
                    steps |= {memory_id: step} if step.fields or not step.moved_away else {}
    with vault.read() as tx:
        ChainRepair(tx, principal, target, steps).run()
    return steps


def _check_room(writer: Writer, step: Step) -> None:
    if not step.fields or step.fields.get("state") == "forgotten":
        return
    memory = memories.get(writer.tx, step.node.id)
    if memory and memories.times_undone(writer.tx, memory) >= _UNDOS_PAST_QUOTA:
        try:
            writer.check_quota(0, memories.size_of(memory))
        except QuotaExceeded:
            step.fields, step.kept = {}, "the team's quota is full, and this has been undone several times already"


def _apply(services: Services, principal: Principal, batch: str, steps: Collection[Step]) -> None:
    by_id = {step.node.id: step for step in steps if step.fields}
    for part in in_parts(services.vault(principal), sorted(by_id)):
        with writing(services, principal, batch) as writer:
            for step in (by_id[memory_id] for memory_id in part):
                memory, values = memories.get(writer.tx, step.node.id), step.values(writer.tx)
                if memory and values and memory.revision == step.current_revision:
                    writer.change(memory, "undo", **values)
                else:
                    step.fields, step.kept = {}, "it was changed while the undo ran"


def _late_repairs(services: Services, principal: Principal, target: Target, steps: dict[int, Step]) -> list[Step]:
    """Others may have written while the steps were applied."""
    repairs: dict[int, Step] = {}
    ids = [number for number, step in steps.items() if step.fields and step.fields.get("state") != "forgotten"]
    with services.vault(principal).read() as tx:
        repair = ChainRepair(tx, principal, target, repairs)
        repair.break_cycles(ids)
        repair.give_way_by_key(ids)
    for memory_id, step in repairs.items():
        steps.setdefault(memory_id, step).kept = step.kept
    return list(repairs.values())


def _entry(tx: Tx, principal: Principal, step: Step) -> UndoEntry:
    """The title is that of the revision that the plan was made from."""
    node, title = step.node, None
    if not principal.access.operator:
        memory = memories.earlier_revision(tx, node.id, node.revision) or memories.get(tx, node.id)
        title = views.title_of(memory) if memory and memory.revision == node.revision else ""
    return UndoEntry(id=node.id, title=title, namespace=node.namespace)
