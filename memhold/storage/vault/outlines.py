"""Memories without their text, and lists of ids: what it takes to choose and count many at once."""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple

from memhold.storage.interface import Tx, placeholders
from memhold.storage.records import Selection
from memhold.storage.vault import listing, upkeep
from memhold.storage.vault.memories import LIVE


class Outline(NamedTuple):
    """`corrects` says that it is current, and supersedes a memory beside it that is not forgotten."""

    id: int
    revision: int
    namespace: str
    content_type: str
    state: str
    updated_at: float
    expires_at: float | None
    author_user_id: str | None
    author_agent_id: str | None
    pinned: bool
    synced: bool
    stale: bool
    corrects: bool
    tags: tuple[str, ...]


_SELECT = """SELECT id, revision, namespace, content_type, state, updated_at, expires_at, author_user_id,
    author_agent_id, pinned = 1, path IS NOT NULL, stale IS NOT NULL,
    superseded_by IS NULL AND EXISTS (
        SELECT 1 FROM memories e WHERE e.superseded_by = m.id AND e.namespace || '' = m.namespace
        AND e.state <> 'forgotten'
    ), tags FROM memories m"""


def of(tx: Tx, ids: Collection[int]) -> dict[int, Outline]:
    rows = tx.rows(f"{_SELECT} WHERE id IN ({placeholders(ids)})", *ids)
    return {row[0]: Outline._make([*row[:-1], tuple(json.loads(row[-1]))]) for row in rows}


def ids(tx: Tx, selection: Selection) -> list[int]:
    """The last saved first."""
    where, parameters = listing.condition(selection)
    return sorted(tx.column(f"SELECT id FROM memories WHERE {where}", *parameters), reverse=True)


def unscanned_up_to(tx: Tx, namespaces: Sequence[str], now: float, most: int) -> int:
    """As the sum of `upkeep.backlog`, but it stops at `most`. It reads the latest changes first."""
    sql = (
        f"SELECT 1 FROM memories m WHERE m.seq > ? AND m.namespace || '' IN ({placeholders(namespaces)}) AND {LIVE} "
        "AND m.seq > coalesce((SELECT p.seq FROM scan_progress p WHERE p.namespace = m.namespace), 0) "
        "ORDER BY m.seq DESC LIMIT ?"
    )
    earliest = min(upkeep.progress(tx, namespaces).values(), default=0)
    return int(tx.value(f"SELECT count(*) FROM ({sql}) t", earliest, *namespaces, now, most))


def changed_since(tx: Tx, namespaces: Sequence[str], since: float, limit: int) -> list[int]:
    """In any state, the last changed first."""
    sql = f"SELECT id FROM memories WHERE updated_at >= ? AND namespace || '' IN ({placeholders(namespaces)})"
    return tx.column(f"{sql} ORDER BY updated_at DESC, id DESC LIMIT ?", since, *namespaces, limit)
