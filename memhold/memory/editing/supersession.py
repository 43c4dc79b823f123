"""Which memories a change may retire, and the chain that results."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Conflict, Invalid
from memhold.memory.core.synced import require_editable
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import chains, memories
from memhold.storage.vault.chains import Node
from memhold.storage.vault.entities import KEY_PREFIX

# How many memories of a chain are listed on each side of one.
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
    """Refuses to supersede a memory twice, which would leave two current versions of it."""
    for memory in targets:
        require_editable(memory)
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


def overtaken(tx: Tx, targets: Sequence[Memory], moment: float) -> list[int]:
    """The targets' own predecessors that were still held true at `moment`.

    A correction that is dated back to then supersedes these too, or `as_of` would give two answers.
    """
    found: dict[int, None] = {}
    later: list[Memory | Node] = [memory for memory in targets if memory.occurred_at > moment]
    while later:
        earlier = [node for node in _just_before(tx, later.pop()) if node.id not in found]
        found |= dict.fromkeys(node.id for node in earlier)
        later += [node for node in earlier if node.occurred_at > moment]
    return list(found)


def place_in_history(tx: Tx, holder: Memory, moment: float) -> tuple[list[Memory], Memory | Node]:
    """Where a value dated before the key's current `holder` belongs: what it follows, and what follows it."""
    following: Memory | Node = holder
    seen = {holder.id}
    while True:
        before = [node for node in _just_before(tx, following) if node.key == holder.key]
        # One that was corrected from its very start was never true, and has nothing before it.
        later = [node for node in before if moment < node.occurred_at <= following.occurred_at and node.id not in seen]
        if not later:
            return list(memories.each(tx, [node.id for node in before if node.occurred_at <= moment])), following
        following = min(later, key=lambda node: (node.occurred_at, node.id))
        seen.add(following.id)


def _just_before(tx: Tx, memory: Memory | Node) -> list[Node]:
    """Only in its own namespace: that is where the caller's right to write was checked."""
    return [earlier for earlier in chains.superseded_by(tx, memory.id) if earlier.namespace == memory.namespace]


def successors(tx: Tx, principal: Principal, memory: Memory) -> list[Memory]:
    """Oldest first. Of a very long chain, the nearest ones and the last one."""
    ids = [node.id for node in _later(tx, principal, memory) if node.state != "forgotten"]
    del ids[LONGEST_CHAIN - 1 : -1]
    return list(memories.each(tx, ids))


def predecessors(tx: Tx, principal: Principal, memory: Memory) -> list[Memory]:
    """Nearest first."""
    return list(memories.each(tx, [node.id for node in islice(_earlier(tx, principal, memory), LONGEST_CHAIN)]))


def leads_to(tx: Tx, memory: Memory, successor_id: int) -> bool:
    """Whether that memory supersedes this one, directly or not, whoever may read those in between."""
    return any(node.id == successor_id for node in _later(tx, None, memory))


def _later(tx: Tx, principal: Principal | None, memory: Memory | Node) -> Iterator[Node]:
    """Up to the first one that the caller may not read."""
    seen, next_id = {memory.id}, memory.superseded_by
    while next_id and next_id not in seen and (node := chains.get(tx, next_id)):
        if principal and not principal.can(node.namespace, Level.READ):
            return
        yield node
        seen.add(node.id)
        next_id = node.superseded_by


def _earlier(tx: Tx, principal: Principal, memory: Memory) -> Iterator[Node]:
    """Nearest first. It passes over forgotten ones."""
    waiting, seen = [memory.id], {memory.id}
    for later_id in waiting:
        for node in chains.superseded_by(tx, later_id):
            if node.id not in seen and principal.can(node.namespace, Level.READ):
                seen.add(node.id)
                waiting.append(node.id)
                if node.state != "forgotten":
                    yield node


def none_current(tx: Tx, principal: Principal, leaving: Memory) -> list[str]:
    """A warning for a current memory that is forgotten, erased or moved, and leaves only superseded versions behind."""
    if leaving.superseded_by is not None:
        return []
    others = [node for node in _other_versions(tx, principal, leaving.id) if node.state != "forgotten"]
    if not others or any(node.superseded_by is None for node in others):
        return []
    last = next(_earlier(tx, principal, leaving), others[0])
    return [
        f"#{last.id} stays superseded, so no version of this is current in {last.namespace}. "
        f"To bring that one back: memory_update(id={last.id}, restore=true)."
    ]


def two_current(tx: Tx, principal: Principal, restored: Memory) -> list[str]:
    """A warning for a memory that was brought back while another version of it is current."""
    if not (other := next((node for node in _other_versions(tx, principal, restored.id) if node.current), None)):
        return []
    move = f'namespace="{other.namespace}", ' if other.namespace != restored.namespace else ""
    return [
        f"#{other.id}, another version of this, is current too. If #{restored.id} is the right one: "
        f"memory_update(id={restored.id}, {move}supersedes=[{other.id}])."
    ]


def _other_versions(tx: Tx, principal: Principal, memory_id: int) -> Iterator[Node]:
    """The readable memories that a supersession joins to this one, or once did. Nearest first."""
    family, seen = [memory_id], {memory_id}
    for member in family:
        history = chains.history(tx, member)
        if not history or not principal.can(history[-1].namespace, Level.READ):
            continue
        if member != memory_id:
            yield history[-1]
        joined = _successors_in(principal, history)
        earlier = (number for number in chains.ever_superseded_by(tx, member) if number not in seen)
        joined |= {number for number in earlier if member in _successors_in(principal, chains.history(tx, number))}
        family += sorted(joined - seen)
        seen |= joined


def _successors_in(principal: Principal, history: Sequence[Node]) -> set[int]:
    return {node.superseded_by for node in history if node.superseded_by and principal.can(node.namespace, Level.READ)}
