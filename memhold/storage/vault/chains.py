"""Which memory supersedes which. It reads no text, so a chain of any length can be walked."""

from typing import NamedTuple

from memhold.storage.interface import Tx


class Node(NamedTuple):
    """One revision of a memory, as far as its place in a chain goes."""

    id: int
    revision: int
    seq: int
    namespace: str
    state: str
    superseded_by: int | None
    key: str | None
    occurred_at: float
    editor: str
    batch: str | None
    updated_at: float

    @property
    def current(self) -> bool:
        return self.state == "live" and self.superseded_by is None


_COLUMNS = ",".join(Node._fields)


def _nodes(tx: Tx, table: str, condition: str, *parameters: object) -> list[Node]:
    sql = f"SELECT {_COLUMNS} FROM {table} WHERE {condition} ORDER BY id, revision"
    return [Node(*row) for row in tx.rows(sql, *parameters)]


def get(tx: Tx, memory_id: int) -> Node | None:
    return next(iter(_nodes(tx, "memories", "id = ?", memory_id)), None)


def history(tx: Tx, memory_id: int) -> list[Node]:
    """Every revision, oldest first, with the current one."""
    return _nodes(tx, "revisions", "id = ?", memory_id) + _nodes(tx, "memories", "id = ?", memory_id)


def superseded_by(tx: Tx, memory_id: int) -> list[Node]:
    return _nodes(tx, "memories", "superseded_by = ?", memory_id)


def ever_superseded_by(tx: Tx, memory_id: int) -> list[int]:
    halves = [f"SELECT id FROM {table} WHERE superseded_by = ?" for table in ("memories", "revisions")]
    return tx.column(f"{' UNION '.join(halves)} ORDER BY 1", memory_id, memory_id)


def holding_key(tx: Tx, namespace: str, key: str) -> list[Node]:
    current = "state = 'live' AND superseded_by IS NULL"
    return _nodes(tx, "memories", f"namespace = ? AND key = ? AND {current}", namespace, key)
