"""Numbers that only grow: `id` for memories and proposals, and `seq`, which orders every change to a memory."""

from memhold.storage.interface import Tx


def current(tx: Tx, name: str) -> int:
    return int(tx.value("SELECT value FROM counters WHERE name = ?", name) or 0)


def advance(tx: Tx, name: str, by: int = 1) -> int:
    """Returns the new value."""
    value = tx.value("UPDATE counters SET value = value + ? WHERE name = ? RETURNING value", by, name)
    if value is None:
        tx.insert("counters", {"name": name, "value": by})
        return by
    return int(value)


def raise_to(tx: Tx, name: str, floor: int) -> None:
    if current(tx, name) < floor:
        tx.upsert("counters", {"name": name}, {"value": floor})
