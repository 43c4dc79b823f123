"""How often each memory was used, which slows its fading."""

from memhold.storage.interface import Tx


def record(tx: Tx, memory_id: int, now: float) -> None:
    if not tx.execute("UPDATE uses SET uses = uses + 1, last_used_at = ? WHERE memory_id = ?", now, memory_id):
        sql = "INSERT INTO uses (memory_id, uses, last_used_at) SELECT id, 1, ? FROM memories WHERE id = ?"
        tx.execute(sql, now, memory_id)
