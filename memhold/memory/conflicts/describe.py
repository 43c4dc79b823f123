"""How a conflict appears in results, with the calls that would settle it."""

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.conflicts.compare import Finding
from memhold.memory.core import views
from memhold.schemas.conflicts import ConflictHint, ConflictPair, Disagreement
from memhold.schemas.memories import MemorySummary
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import memories
from memhold.storage.vault.pairs import Brief
from memhold.text.quoting import shorten

_VALUE_LENGTH = 80


def as_hint(tx: Tx, principal: Principal, finding: Finding, subject_id: int, now: float) -> ConflictHint:
    """The memory that the subject contradicts."""
    clash = finding.contradiction
    if finding.later.id == subject_id:
        other = _side(tx, finding.earlier.id, clash.earlier_sentence, now)
    else:
        other = _side(tx, finding.later.id, clash.later_sentence, now)
    return ConflictHint(**dict(other), **dict(_disagreement(principal, finding)))


def as_pair(tx: Tx, principal: Principal, finding: Finding, now: float) -> ConflictPair:
    return ConflictPair(
        id=finding.earlier.id,
        ids=[finding.earlier.id, finding.later.id],
        earlier=_side(tx, finding.earlier.id, finding.contradiction.earlier_sentence, now),
        later=_side(tx, finding.later.id, finding.contradiction.later_sentence, now),
        **dict(_disagreement(principal, finding)),
    )


def for_proposal(hint: ConflictHint) -> ConflictHint:
    """A proposed memory is not stored yet, so no call can name it."""
    call, command = saving_anew("TEXT", hint.id) if hint.settle else (None, None)
    return hint.model_copy(update={"settle": call, "settle_command": command, "dismiss": None})


def _side(tx: Tx, memory_id: int, sentence: str, now: float) -> MemorySummary:
    memory = memories.get_many(tx, [memory_id])[memory_id]
    return views.summary(memory, now, shorten(sentence, views.SNIPPET_LENGTH))


def _disagreement(principal: Principal, finding: Finding) -> Disagreement:
    clash = finding.contradiction
    call, command = superseding(principal, finding.earlier, finding.later)
    return Disagreement(
        reason=clash.reason,
        was=shorten(clash.was, _VALUE_LENGTH) or None,
        now=shorten(clash.now, _VALUE_LENGTH) or None,
        settle=call,
        settle_command=command,
        dismiss=f'memory_review(action="dismiss", ids=[{finding.earlier.id}, {finding.later.id}])',
    )


def superseding(principal: Principal, earlier: Brief | Memory, later: Brief) -> tuple[str | None, str | None]:
    """The tool call and the command to use if the later memory is right. None if this caller may not propose it."""
    if not principal.can(earlier.namespace, Level.PROPOSE):
        return None, None
    argument, option = f"supersedes=[{earlier.id}]", f"--supersedes {earlier.id}"
    if earlier.namespace == later.namespace:
        return f"memory_update(id={later.id}, {argument})", f"memhold update {later.id} {option}"
    # What supersedes a memory lives beside it, so the later one would have to move; but never out of others' sight.
    may_move = all(principal.can(side.namespace, Level.WRITE) for side in (earlier, later))
    if may_move and principal.access.is_private(later.namespace) and not principal.access.is_private(earlier.namespace):
        return (
            f'memory_update(id={later.id}, namespace="{earlier.namespace}", {argument})',
            f"memhold update {later.id} --namespace {earlier.namespace} {option}",
        )
    return saving_anew(f"TEXT_OF_{later.id}", earlier.id)


def saving_anew(placeholder: str, earlier_id: int) -> tuple[str, str]:
    call = f"memory_save(content={placeholder}, supersedes=[{earlier_id}])"
    return call, f"memhold save {placeholder} --supersedes {earlier_id}"
