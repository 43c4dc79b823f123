"""What a caller may not read does not exist: every lookup for a caller goes through here."""

from collections.abc import Collection, Iterator

from memhold.auth.access import Level
from memhold.auth.context import Context
from memhold.auth.manage.transaction import managed_tenant
from memhold.auth.principals import Actor, Principal, for_operator
from memhold.errors import NotFound
from memhold.schemas.names import matches
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import memories, namespaces

_REVISIONS_A_READ = 12


def reachable(tx: Tx, principal: Principal, pattern: str | None = None, level: Level = Level.READ) -> tuple[str, ...]:
    """The namespaces that hold something and where the caller has `level`. An exact name is refused if it has not."""
    if pattern is not None and "*" not in pattern:
        principal.require(pattern, level, "read" if level == Level.READ else "do this")
        return (pattern,)
    names = [principal.access.end_user] if principal.access.end_user else namespaces.names(tx)
    return tuple(name for name in names if matches(pattern or "*", name) and principal.can(name, level))


def find(tx: Tx, principal: Principal, memory_id: int, *, forgotten_too: bool = False) -> Memory:
    memory = memories.get(tx, memory_id)
    if memory is None or not principal.can(memory.namespace, Level.READ):
        raise NotFound(f"Memory #{memory_id} was not found. Find ids with memory_search or memory_timeline.")
    if memory.state == "forgotten" and not forgotten_too:
        raise NotFound(
            f"Memory #{memory_id} was not found: it was forgotten. "
            f"To bring it back: memory_update(id={memory_id}, restore=true)."
        )
    return memory


def find_many(tx: Tx, principal: Principal, ids: Collection[int]) -> dict[int, Memory]:
    """Those of `ids` that the caller may read and that are not forgotten."""
    return {memory.id: memory for memory in memories.get_many(tx, ids).values() if visible(principal, memory)}


def find_previews(tx: Tx, principal: Principal, ids: Collection[int]) -> dict[int, Memory]:
    """As `find_many`, for a list: see `memories.previews`."""
    return {memory.id: memory for memory in memories.previews(tx, ids).values() if visible(principal, memory)}


def find_revision(tx: Tx, principal: Principal, memory: Memory, number: int) -> Memory:
    """A revision is as private as the namespace that it was made in, so a move exposes no earlier one."""
    revision = memory if number == memory.revision else memories.earlier_revision(tx, memory.id, number)
    if revision is None or not principal.can(revision.namespace, Level.READ):
        raise NotFound(
            f"Revision {number} of #{memory.id} was not found. See memory_get(id={memory.id}, history=true)."
        )
    return revision


def revisions_below(tx: Tx, principal: Principal, memory: Memory, below: int) -> Iterator[Memory]:
    """The earlier ones that the caller may read, newest first. Reads as far as the caller iterates."""
    while page := memories.earlier_revisions(tx, memory.id, below=below, limit=_REVISIONS_A_READ):
        yield from (revision for revision in page if principal.can(revision.namespace, Level.READ))
        below = page[-1].revision


def visible(principal: Principal, memory: Memory) -> bool:
    return memory.state != "forgotten" and principal.can(memory.namespace, Level.READ)


def acting_in(context: Context, actor: Actor, tenant: str | None) -> Principal:
    """For the few use cases that the operator may run on a tenant's memories. Only an export shows their text."""
    if isinstance(actor, Principal) and tenant in (None, actor.tenant.name):
        return actor
    with context.store.accounts.read() as tx:
        return for_operator(managed_tenant(tx, actor, tenant))
