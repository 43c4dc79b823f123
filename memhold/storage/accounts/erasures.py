"""The record of what was erased. It is kept in the accounts, so that no restore of a vault can take it back.

It has two parts: the ids of erased memories, and the audit log's `user.erase` entries, which name leavers' namespaces.
`sqlite/restored.apply_erasures` applies it. The queries use only what every schema version has.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from memhold.storage import audit
from memhold.storage.interface import Tx, placeholders
from memhold.storage.records import AuditEntry, Author


@dataclass(frozen=True)
class LeaverErasure:
    """All that was in or below the private namespace `root` was erased, earlier revisions included."""

    root: str
    leaver: str
    actor: Author
    at: float
    number: int  # of the audit entry
    until: float | None  # when the name next had a holder, whose memories are not covered


@dataclass(frozen=True)
class Erasures:
    ids: Collection[int] = ()
    leavers: Sequence[LeaverErasure] = ()


def record(tx: Tx, tenant_id: str, memory_ids: Iterable[int]) -> None:
    for memory_id in memory_ids:
        tx.upsert("erased_memories", {"tenant_id": tenant_id, "memory_id": memory_id}, {})


def of_tenant(tx: Tx, tenant_id: str) -> list[int]:
    return tx.column("SELECT memory_id FROM erased_memories WHERE tenant_id = ?", tenant_id)


def recorded(tx: Tx, tenant_id: str) -> Erasures:
    leavers = []
    for number, at, leaver, encoded, *actor in tx.rows(
        "SELECT number, at, target, detail, actor, agent_id, user_id FROM audit "
        "WHERE tenant_id = ? AND action = 'user.erase' ORDER BY number",
        tenant_id,
    ):
        detail = json.loads(encoded)
        for root in detail.get("namespaces") or [f"users/{leaver}"]:
            until = detail.get("until") or _next_held_at(tx, tenant_id, root, number)
            leavers.append(LeaverErasure(root, leaver, Author(*actor), at, number, until))
    return Erasures(of_tenant(tx, tenant_id), leavers)


def carry_over(tx: Tx, tenant_id: str, later: Erasures, now: float) -> None:
    """Adds later erasures to accounts that are being restored. The restore may give a leaver their name back."""
    record(tx, tenant_id, later.ids)
    known = {(erasure.root, erasure.at) for erasure in recorded(tx, tenant_id).leavers}
    for erasure in later.leavers:
        if (erasure.root, erasure.at) not in known:
            detail = {"namespaces": [erasure.root], "until": erasure.until or now}
            entry = AuditEntry(erasure.at, tenant_id, erasure.actor, None, "user.erase", erasure.leaver, None, detail)
            audit.append(tx, entry)


def _next_held_at(tx: Tx, tenant_id: str, root: str, after: int) -> float | None:
    """Found by the order of the audit log, so that a wrong clock cannot hide a new holder."""
    folder, _, name = root.partition("/")
    at: float | None = tx.value(
        "SELECT at FROM audit WHERE tenant_id = ? AND target = ? AND number > ? AND action LIKE ? "
        "AND action <> 'user.erase' ORDER BY number LIMIT 1",
        *(tenant_id, name, after, "user.%" if folder == "users" else "agent.%"),
    )
    if at is None:
        table = "users" if folder == "users" else "agents"
        at = tx.value(f"SELECT created_at FROM {table} WHERE tenant_id = ? AND name = ?", tenant_id, name)
    return at


def among(tx: Tx, tenant_id: str, memory_ids: Collection[int]) -> list[int]:
    sql = f"SELECT memory_id FROM erased_memories WHERE tenant_id = ? AND memory_id IN ({placeholders(memory_ids)})"
    return tx.column(sql, tenant_id, *memory_ids)
