"""Which memories a change may retire, and the chain that results."""

from collections.abc import Sequence

from memhold.auth.principals import Principal
from memhold.errors import Conflict, Invalid
from memhold.memory.visibility import find_many, visible
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import memories

LONGEST_CHAIN = 50


def common_namespace(targets: Sequence[Memory], asked: str | None) -> str | None:
    """A memory that supersedes another lives in that one's namespace, so that its readers see the correction."""
    found = {memory.namespace for memory in targets}
    if len(found) > 1:
        raise Invalid(f"`supersedes` names memories in {' and '.join(sorted(found))}. Correct each namespace apart.")
    if found and asked is not None and asked not in found:
        raise Invalid(
            f"#{targets[0].id} is in {targets[0].namespace}, and what supersedes it lives there too. "
            "Leave out `namespace`."
        )
    return targets[0].namespace if targets else asked


def require_current(tx: Tx, principal: Principal, targets: Sequence[Memory]) -> None:
    """A late or replayed correction must not fork a fact that has been settled since."""
    for memory in targets:
        if memory.superseded_by is not None:
            latest = successors(tx, principal, memory)[-1:]
            remedy = f"Supersede #{latest[0].id} instead." if latest else "Save without `supersedes`."
            raise Conflict(f"Memory #{memory.id} is superseded already. {remedy}")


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
