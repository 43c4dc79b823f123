"""Which memories a change may retire, and the chain that results."""

from collections.abc import Sequence
from typing import Any

from memhold.auth.principals import Principal
from memhold.errors import Conflict, Invalid
from memhold.memory.core.visibility import find_many, visible
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import memories
from memhold.storage.vault.entities import KEY_PREFIX

LONGEST_CHAIN = 50


def common_namespace(targets: Sequence[Memory], asked: str | None) -> str | None:
    """A memory that supersedes another lives in that one's namespace, so that its readers see the correction."""
    found = {memory.namespace for memory in targets}
    if len(found) > 1:
        raise Invalid(f"`supersedes` names memories in {' and '.join(sorted(found))}. Correct each namespace apart.")
    if found and asked is not None and asked not in found:
        raise Invalid(
            f"#{targets[0].id} is in {targets[0].namespace}, and what supersedes it lives there too. "
            f"Use memory_save without `namespace`, or memory_update with namespace={targets[0].namespace}."
        )
    return targets[0].namespace if targets else asked


def require_current(tx: Tx, principal: Principal, targets: Sequence[Memory]) -> None:
    """A late or replayed correction must not fork a fact that has been settled since."""
    for memory in targets:
        if memory.superseded_by is not None:
            latest = successors(tx, principal, memory)[-1:]
            remedy = f"Supersede #{latest[0].id} instead." if latest else "Save without `supersedes`."
            raise Conflict(f"Memory #{memory.id} is superseded already. {remedy}")


def inherited(targets: Sequence[Memory]) -> dict[str, Any]:
    """What a correction takes over unless it says otherwise, so that a corrected decision does not fade as a note."""
    fields: dict[str, Any] = {"pinned": True} if any(memory.pinned for memory in targets) else {}
    keys = {memory.key for memory in targets if memory.key and memory.superseded_by is None and memory.state == "live"}
    if len(keys) == 1 and not (key := keys.pop()).startswith(KEY_PREFIX):
        fields["key"] = key
    if len({memory.content_type for memory in targets}) == 1:
        fields["content_type"] = targets[0].content_type
    return fields


def overtaken(tx: Tx, targets: Sequence[Memory], moment: float) -> list[Memory]:
    """The targets' own predecessors that were still held true at `moment`.

    A correction that is dated back to then supersedes these too, or `as_of` would give two answers.
    """
    found: dict[int, Memory] = {}
    later = [memory for memory in targets if memory.occurred_at > moment]
    while later:
        earlier = [memory for memory in _just_before(tx, later.pop()) if memory.id not in found]
        found |= {memory.id: memory for memory in earlier}
        later += [memory for memory in earlier if memory.occurred_at > moment]
    return list(found.values())


def place_in_history(tx: Tx, holder: Memory, moment: float) -> tuple[list[Memory], Memory]:
    """Where a value dated before the key's current `holder` belongs: what it follows, and what follows it."""
    following, seen = holder, {holder.id}
    while True:
        before = [memory for memory in _just_before(tx, following) if memory.key == holder.key]
        later = [memory for memory in before if memory.occurred_at > moment and memory.id not in seen]
        # One that was corrected from its very start was never true, and has nothing before it.
        later = [memory for memory in later if memory.occurred_at <= following.occurred_at]
        if not later:
            return [memory for memory in before if memory.occurred_at <= moment], following
        following = min(later, key=lambda memory: (memory.occurred_at, memory.id))
        seen.add(following.id)


def _just_before(tx: Tx, memory: Memory) -> list[Memory]:
    """Only in its own namespace: that is where the caller's right to write was checked."""
    return [earlier for earlier in memories.superseded_by(tx, memory.id) if earlier.namespace == memory.namespace]


def successors(tx: Tx, principal: Principal, memory: Memory) -> list[Memory]:
    """Oldest first, up to the first one that the caller cannot see."""
    chain = {memory.id: memory}
    while (next_id := memory.superseded_by) and next_id not in chain and len(chain) <= LONGEST_CHAIN:
        if not (found := find_many(tx, principal, [next_id])):
            break
        memory = chain[next_id] = found[next_id]
    return list(chain.values())[1:]


def predecessors(tx: Tx, principal: Principal, memory: Memory) -> list[Memory]:
    """Nearest first."""
    chain, seen = [memory], {memory.id}
    for later in chain:
        if len(chain) > LONGEST_CHAIN:
            break
        earlier = [m for m in memories.superseded_by(tx, later.id) if m.id not in seen and visible(principal, m)]
        seen.update(m.id for m in earlier)
        chain += earlier
    return chain[1 : LONGEST_CHAIN + 1]
