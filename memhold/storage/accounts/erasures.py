"""Ids of erased memories, which are applied to a vault whenever it is opened or restored."""

from collections.abc import Collection, Iterable

from memhold.storage.interface import Tx, placeholders


def record(tx: Tx, tenant_id: str, memory_ids: Iterable[int]) -> None:
    for memory_id in memory_ids:
        tx.upsert("erased_memories", {"tenant_id": tenant_id, "memory_id": memory_id}, {})


def of_tenant(tx: Tx, tenant_id: str) -> list[int]:
    return tx.column("SELECT memory_id FROM erased_memories WHERE tenant_id = ?", tenant_id)


def among(tx: Tx, tenant_id: str, memory_ids: Collection[int]) -> list[int]:
    sql = f"SELECT memory_id FROM erased_memories WHERE tenant_id = ? AND memory_id IN ({placeholders(memory_ids)})"
    return tx.column(sql, tenant_id, *memory_ids)
