"""What an undo would put back in one memory. It holds no long text, however long the history is."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise, takewhile
from typing import Any

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.schemas.fields import Are, fields_that
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import chains, memories
from memhold.storage.vault.chains import Node

_UNDONE = fields_that(Are.UNDONE)
_TEXTS = fields_that(Are.UNDONE | Are.REDACTED)
_LONG = fields_that(Are.COUNTED)


@dataclass(frozen=True)
class Target:
    """The changes to undo: one agent's, or one batch's, between two moments."""

    agent: str | None
    batch: str | None
    since: float
    until: float

    def covers(self, revision: Memory | Node) -> bool:
        editor = revision.editor if isinstance(revision, Node) else revision.editor.name
        theirs = editor == self.agent if self.agent else revision.batch == self.batch
        return theirs and self.since <= revision.updated_at <= self.until


@dataclass(frozen=True, slots=True)
class _Fingerprint:
    """Stands for a long value, which is read again from `revision` when it is needed."""

    digest: bytes
    revision: int = field(compare=False)


@dataclass
class Step:
    """`fields` would be put back, and `kept` says why something else would not.

    `node` is the last revision that the caller may read. It is not the current one if the memory was moved away.
    """

    node: Node
    current_revision: int
    fields: dict[str, Any] = field(default_factory=dict)
    kept: str | None = None

    @property
    def moved_away(self) -> bool:
        return self.node.revision != self.current_revision

    @property
    def effect(self) -> str:
        if self.fields.get("state") == "forgotten":
            return "forget"
        names = ["namespace"] if self.moved_away else [name for name in self.fields if name != "valid_until"]
        return f"put back {', '.join(names)}"

    def values(self, tx: Tx) -> dict[str, Any] | None:
        """`fields` with the long values read. None if a revision that holds one has been erased meanwhile."""
        values = dict(self.fields)
        for name, value in self.fields.items():
            if isinstance(value, _Fingerprint):
                if not (revision := memories.earlier_revision(tx, self.node.id, value.revision)):
                    return None
                values[name] = getattr(revision, name)
        return values


def step_for(tx: Tx, principal: Principal, memory_id: int, target: Target) -> Step | None:
    """None if the undo has nothing to do with this memory, as far as the caller may know."""
    if not (memory := memories.get(tx, memory_id)):
        return None
    history = _history(tx, principal, memory, target)
    if not history:
        return None
    last = history[-1]
    step = Step(next(node for node in chains.history(tx, memory_id) if node.revision == last.revision), memory.revision)
    if not (step.moved_away or any(map(target.covers, history))):
        return None
    if step.moved_away:
        if history[0].revision > 1 and all(map(target.covers, history)):
            return None  # they brought it from out of sight and took it back, so it is where it was before
        step.fields = {name: getattr(last, name) for name in (*_UNDONE, "valid_until")}
    if not target.covers(history[0]):
        _revert(step, principal, history, target)
    elif history[0].revision > 1:
        _revert(step, principal, history, target)
        step.kept = "it was moved here from a namespace that you cannot read"
    elif last.state != "forgotten":
        if any(later.content != earlier.content and not target.covers(later) for earlier, later in pairwise(history)):
            step.kept = "someone else has rewritten it since"
        elif step.node.current and any(r.action == "restore" and not target.covers(r) for r in history):
            step.kept = "someone else has brought it back since"
        else:
            step.fields["state"] = "forgotten"
    for namespace in (last.namespace, step.fields.get("namespace", last.namespace)):
        if step.fields and not principal.can(namespace, Level.WRITE):
            return replace(step, fields={}, kept=f"you may not write in {namespace}")
    return step


def _history(tx: Tx, principal: Principal, memory: Memory, target: Target) -> list[Memory]:
    """The revisions that the undo may look at, oldest first, with fingerprints for their long values.

    A move out of the caller's sight ends a history. But an admin of the namespace that it left may undo such a move,
    and then sees the history as if the hidden revisions had never been made.
    """
    history: list[Memory] = []
    in_sight = False
    for revision in chain(memories.history(tx, memory.id) if memory.revision > 1 else (), [memory]):
        readable = principal.can(revision.namespace, Level.READ)
        if readable:
            history.append(replace(revision, **{name: _fingerprint(revision, name) for name in _LONG}))
        elif in_sight:
            may_reclaim = principal.can(history[-1].namespace, Level.ADMIN) and principal.access.only is None
            if not (may_reclaim and target.covers(revision)):
                history = []
        in_sight = readable
    return history


def _fingerprint(revision: Memory, name: str) -> Any:
    value = getattr(revision, name)
    text = value if isinstance(value, str) else json.dumps(value, sort_keys=True)
    return _Fingerprint(hashlib.sha256(text.encode()).digest(), revision.revision)


def _revert(step: Step, principal: Principal, history: Sequence[Memory], target: Target) -> None:
    """A move is taken back only if that shows nobody new what was written after it."""
    last, untouched = history[-1], dict(step.fields)
    _revert_fields(step, history, target, _UNDONE)
    home, private = step.fields.get("namespace", last.namespace), principal.access.is_private
    if home == last.namespace or (private(home) and not private(last.namespace)):
        return
    for name in _TEXTS:
        if not _was_in(home, history, name, step.fields.get(name, getattr(last, name))):
            step.fields = untouched
            _revert_fields(step, history, target, [other for other in _UNDONE if other != "namespace"])
            step.kept = f"it stays here, since its {name} was changed after the move and was never in {home}"
            return


def _revert_fields(step: Step, history: Sequence[Memory], target: Target, names: Sequence[str]) -> None:
    """Each field goes back to before the undone changes at the end of its history. Another's later change stands."""
    last, overwritten = history[-1], []
    for name in names:
        changes = [(old, new) for old, new in pairwise(history) if getattr(old, name) != getattr(new, name)]
        current = getattr(last, name)
        if trailing := list(takewhile(lambda change: target.covers(change[1]), reversed(changes))):
            before = trailing[-1][0]
            home = step.fields.get("namespace", last.namespace)
            if name in _TEXTS and not _was_in(home, history, name, getattr(before, name)):
                step.kept = f"its earlier {name} was never in {home}, and a move exposes no earlier revision"
            elif getattr(before, name) != current:
                step.fields[name] = getattr(before, name)
                if name == "superseded_by":
                    step.fields["valid_until"] = before.valid_until
        elif (earlier := [getattr(old, name) for old, new in changes if target.covers(new)]) and current not in earlier:
            overwritten.append(name)
    if overwritten:
        step.kept = f"someone else has changed its {', '.join(overwritten)} since"


def _was_in(namespace: str, history: Sequence[Memory], name: str, value: object) -> bool:
    return any(revision.namespace == namespace and getattr(revision, name) == value for revision in history)
