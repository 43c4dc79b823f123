"""The latest syncs of each namespace, and which version of its file each synced memory holds."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from memhold.storage.interface import Tx, placeholders
from memhold.storage.records import Memory
from memhold.storage.vault.memories import LIVE

KEPT = 50


class Sync(NamedTuple):
    """`outcome` is None until it has finished."""

    id: str
    namespace: str
    number: int
    lease: str
    source: dict[str, Any]
    outcome: dict[str, Any] | None
    first_memory_id: int | None
    first_revision: int | None
    created_at: float
    author: str


def latest(tx: Tx, namespace: str, limit: int = KEPT) -> list[Sync]:
    """Newest first."""
    sql = f"SELECT {','.join(Sync._fields)} FROM syncs WHERE namespace = ? ORDER BY number DESC LIMIT ?"
    found = (Sync(*row) for row in tx.rows(sql, namespace, limit))
    return [one._replace(source=_decoded(one.source), outcome=_decoded(one.outcome)) for one in found]


def _decoded(stored: Any) -> Any:
    return stored and json.loads(stored)


def put(tx: Tx, sync: Sync) -> None:
    """Also drops the namespace's oldest."""
    values = sync._asdict() | {"source": json.dumps(sync.source), "outcome": sync.outcome and json.dumps(sync.outcome)}
    tx.upsert("syncs", {"id": values.pop("id")}, values)
    tx.execute("DELETE FROM syncs WHERE namespace = ? AND number <= ?", sync.namespace, sync.number - KEPT)


def note_first_change(tx: Tx, sync_id: str, memory: Memory) -> None:
    sql = "UPDATE syncs SET first_memory_id = ?, first_revision = ? WHERE id = ? AND first_memory_id IS NULL"
    tx.execute(sql, memory.id, memory.revision, sync_id)


def was_undone(tx: Tx, sync: Sync) -> bool:
    """Whether an undo is what followed the first change that it made."""
    following = (sync.first_memory_id, (sync.first_revision or 0) + 1)
    return sync.first_memory_id is not None and any(
        tx.row(f"SELECT 1 FROM {table} WHERE id = ? AND revision = ? AND action = 'undo'", *following)
        for table in ("memories", "revisions")
    )


def namespaces(tx: Tx) -> list[str]:
    return tx.column("SELECT DISTINCT namespace FROM syncs ORDER BY 1")


def clear(tx: Tx, namespace: str) -> None:
    tx.execute("DELETE FROM syncs WHERE namespace = ?", namespace)


# A pin changes nothing that came from the file.
_AS_SYNCED = """(s.revision = m.revision OR (m.action IN ('pin', 'unpin') AND NOT EXISTS (
    SELECT 1 FROM revisions r WHERE r.id = m.id AND r.revision > s.revision AND r.action NOT IN ('pin', 'unpin'))))"""
_SYNCED = "memories m LEFT JOIN synced_parts s ON s.memory_id = m.id WHERE m.namespace = ?"


def held(tx: Tx, namespace: str, after: int, limit: int) -> list[tuple[int, str, int, str, str | None]]:
    """The memories that stand for a file: id, path, number of parts, digest (empty if unknown) and standing."""
    return tx.rows(
        f"SELECT m.id, m.path, coalesce(s.parts, 1), CASE WHEN {_AS_SYNCED} THEN s.digest ELSE '' END, s.standing "
        f"FROM {_SYNCED} AND m.path IS NOT NULL AND m.id > ? "
        f"AND (m.state = 'live' OR (s.digest <> '' AND {_AS_SYNCED})) ORDER BY m.id LIMIT ?",
        namespace,
        after,
        limit,
    )


def holders(tx: Tx, namespace: str, path: str) -> list[tuple[int, int]]:
    """The part number and id of each memory of a file, in any state. Of two for one part, the better comes first."""
    rows = tx.rows(
        f"SELECT s.part, m.id, CASE WHEN s.part IS NULL THEN m.metadata END FROM {_SYNCED} AND m.path = ? "
        "ORDER BY CASE WHEN m.state = 'live' THEN 0 WHEN s.digest <> '' THEN 1 ELSE 2 END, m.seq DESC",
        namespace,
        path,
    )
    return [(part or _stated_part(metadata), memory_id) for part, memory_id, metadata in rows]


def _stated_part(metadata: str | None) -> int:
    """For a memory that came through an export."""
    stated = json.loads(metadata or "{}")
    return stated["part"] if "parts" in stated and isinstance(stated.get("part"), int) else 1


def record(tx: Tx, memory: Memory, part: int, parts: int, digest: str, standing: str | None = None) -> None:
    values = {"revision": memory.revision, "part": part, "parts": parts, "digest": digest, "standing": standing}
    tx.upsert("synced_parts", {"memory_id": memory.id}, values)


def live_files(tx: Tx, namespace: str, now: float) -> int:
    sql = f"SELECT count(DISTINCT path) FROM memories WHERE namespace = ? AND path IS NOT NULL AND {LIVE}"
    return int(tx.value(sql, namespace, now))


def top_documents(tx: Tx, among: Sequence[str], now: float, limit: int) -> list[int]:
    """Live documents other than decisions, those nearest the repository's root first."""
    return tx.column(
        f"SELECT min(id) FROM memories WHERE namespace IN ({placeholders(among)}) AND path IS NOT NULL AND {LIVE} "
        "AND content_type <> 'decision' GROUP BY namespace, path "
        "ORDER BY length(path) - length(replace(path, '/', '')), path, 1 LIMIT ?",
        *among,
        now,
        limit,
    )
