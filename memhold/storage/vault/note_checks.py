"""What sync last found of each note's citations, and the notes that it marked as stale."""

import json
from collections.abc import Sequence
from typing import Any

from memhold.storage.interface import Tx, placeholders
from memhold.storage.records import Memory
from memhold.storage.vault.memories import LIVE


def candidates(
    tx: Tx, inside: Sequence[str], elsewhere: Sequence[str], tag: str, now: float, after: int, limit: int
) -> list[int]:
    """Live notes `inside` a project, and those `elsewhere` that carry its tag or cite a file."""
    return tx.column(
        f"SELECT id FROM memories WHERE id > ? AND path IS NULL AND {LIVE} AND (namespace IN ({placeholders(inside)}) "
        f"OR (namespace IN ({placeholders(elsewhere)}) "
        "AND (files IS NOT NULL OR id IN (SELECT memory_id FROM memory_tags WHERE tag = ?)))) ORDER BY id LIMIT ?",
        after,
        now,
        *inside,
        *elsewhere,
        tag,
        limit,
    )


def get(tx: Tx, memory: Memory) -> tuple[str, dict[str, Any]] | None:
    """The mirror that checked it, and the findings. Those from another namespace may tell of an earlier text."""
    sql = "SELECT mirror, findings FROM note_checks WHERE memory_id = ? AND namespace = ?"
    row = tx.row(sql, memory.id, memory.namespace)
    return (row[0], json.loads(row[1])) if row else None


def put(tx: Tx, memory: Memory, mirror: str, findings: dict[str, Any]) -> None:
    values = {"namespace": memory.namespace, "mirror": mirror, "findings": json.dumps(findings)}
    tx.upsert("note_checks", {"memory_id": memory.id}, values)


def cleared_by(tx: Tx, memory: Memory) -> str | None:
    """The action that took away its last stale mark."""
    marked = tx.value("SELECT max(revision) FROM revisions WHERE id = ? AND stale IS NOT NULL", memory.id)
    if marked is None or memory.stale:
        return None
    following = tx.value("SELECT action FROM revisions WHERE id = ? AND revision = ?", memory.id, marked + 1)
    return str(following or memory.action)


def stale(tx: Tx, namespaces: Sequence[str], now: float) -> list[int]:
    """The live ones, latest first."""
    # Every console page asks. Without the subquery, SQLite walks the index of changes through the whole vault.
    marked = "SELECT id FROM memories WHERE stale IS NOT NULL"
    return tx.column(
        f"SELECT id FROM memories WHERE id IN ({marked}) AND namespace || '' IN ({placeholders(namespaces)}) "
        f"AND {LIVE} ORDER BY updated_at DESC, id DESC",
        *namespaces,
        now,
    )
