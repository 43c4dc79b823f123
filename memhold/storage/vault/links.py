from collections.abc import Collection, Sequence
from dataclasses import asdict

from memhold.storage.interface import Tx, placeholders
from memhold.storage.records import Link


def exists(tx: Tx, source_id: int, target_id: int, relation: str) -> bool:
    sql = "SELECT 1 FROM links WHERE source_id = ? AND target_id = ? AND relation = ?"
    return tx.row(sql, source_id, target_id, relation) is not None


def add(tx: Tx, link: Link) -> bool:
    """False if it was there already."""
    if exists(tx, link.source_id, link.target_id, link.relation):
        return False
    tx.insert("links", asdict(link))
    return True


def remove(tx: Tx, source_id: int, target_id: int, relation: str) -> bool:
    sql = "DELETE FROM links WHERE source_id = ? AND target_id = ? AND relation = ?"
    return tx.execute(sql, source_id, target_id, relation) > 0


def touching(tx: Tx, ids: Collection[int], namespaces: Sequence[str], limit: int) -> list[Link]:
    """Links from or to these memories whose other end is in one of `namespaces` and is not forgotten."""
    halves = [
        "SELECT l.source_id, l.target_id, l.relation, l.author, l.created_at "
        f"FROM links l JOIN memories m ON m.id = l.{far} WHERE l.{near} IN ({placeholders(ids)}) "
        f"AND m.namespace || '' IN ({placeholders(namespaces)}) AND m.state <> 'forgotten'"
        for near, far in (("source_id", "target_id"), ("target_id", "source_id"))
    ]
    rows = tx.rows(f"{' UNION '.join(halves)} ORDER BY 1, 2, 3 LIMIT ?", *ids, *namespaces, *ids, *namespaces, limit)
    return [Link(*row) for row in rows]
