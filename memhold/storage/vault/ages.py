"""The facts that decide how far a memory has faded. memory/core/fading.py says what they mean."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from memhold.storage.interface import Tx, placeholders
from memhold.storage.vault.entities import IS_CARD
from memhold.storage.vault.feedback import COMPLAINT
from memhold.storage.vault.memories import LIVE


class Age(NamedTuple):
    id: int
    content_type: str
    exempt: bool  # pinned, synced, or an entity's card
    since: float  # when it occurred; or its last change, if it was ever reworded or brought back
    reads: int
    helpful: int
    complaints: int


_EXEMPT = f"(pinned = 1 OR path IS NOT NULL OR {IS_CARD})"
_SELECT = f"""SELECT id, content_type, {_EXEMPT},
    CASE WHEN revision > 1 AND updated_at > occurred_at AND EXISTS (
        SELECT 1 FROM revisions r WHERE r.id = m.id AND (r.state <> 'live' OR r.content NOT IN ('', m.content))
    ) THEN updated_at ELSE occurred_at END,
    coalesce((SELECT uses FROM uses WHERE memory_id = m.id), 0),
    (SELECT count(*) FROM feedback f WHERE f.memory_id = m.id AND f.verdict = 'helpful'),
    (SELECT count(*) FROM feedback f WHERE f.memory_id = m.id AND {COMPLAINT})
    FROM memories m"""
_TOUCHED = "(revision > 1 OR id IN (SELECT memory_id FROM uses) OR id IN (SELECT memory_id FROM feedback))"


def of(tx: Tx, ids: Collection[int]) -> dict[int, Age]:
    return {row[0]: Age(*row) for row in tx.rows(f"{_SELECT} WHERE id IN ({placeholders(ids)})", *ids)}


def touched(tx: Tx, namespaces: Sequence[str], cutoffs: Mapping[str, float], now: float) -> list[Age]:
    """Live memories that were changed, used or judged, and occurred before the cutoff for their type."""
    return [
        Age(*row)
        for content_type, cutoff in cutoffs.items()
        for row in tx.rows(f"{_SELECT} {_old(namespaces)} AND {_TOUCHED}", *namespaces, content_type, cutoff, now)
    ]


def untouched(
    tx: Tx,
    namespaces: Sequence[str],
    content_type: str,
    span: tuple[float, float],
    now: float,
    limit: int,
    *,
    counted: bool = True,
) -> tuple[int, list[tuple[float, int]]]:
    """The other live memories of a type that occurred within `span`: their number, and the oldest ones' times and ids.

    Their age is all that matters, so the database can count and sort them however many there are.
    """
    where = f"FROM memories {_old(namespaces)} AND occurred_at > ? AND NOT {_TOUCHED}"
    parameters = (*namespaces, content_type, span[1], now, span[0])
    oldest = tx.rows(f"SELECT occurred_at, id {where} ORDER BY 1, 2 LIMIT ?", *parameters, limit)
    more = counted and len(oldest) == limit
    return int(tx.value(f"SELECT count(*) {where}", *parameters)) if more else len(oldest), oldest


def expiring(tx: Tx, namespaces: Sequence[str], now: float, until: float) -> list[tuple[float, int]]:
    sql = f"SELECT expires_at, id FROM memories WHERE expires_at <= ? AND {LIVE} AND namespace || '' IN "
    return tx.rows(f"{sql} ({placeholders(namespaces)}) ORDER BY 1, 2", until, now, *namespaces)


def archived_in(tx: Tx, batch: str, namespaces: Sequence[str]) -> list[int]:
    there = f"namespace || '' IN ({placeholders(namespaces)})"
    sql = f"SELECT id FROM memories WHERE state = 'archived' AND batch = ? AND {there}"
    return sorted(tx.column(sql, batch, *namespaces))


def sweeps(tx: Tx, namespaces: Sequence[str], limit: int) -> list[tuple[str, float, str, int]]:
    """The latest sweeps that still hold something archived there: label, time, author and number."""
    return tx.rows(
        "SELECT batch, max(updated_at), min(editor), count(*) FROM memories WHERE state = 'archived' "
        f"AND batch IS NOT NULL AND action = 'archive' AND namespace || '' IN ({placeholders(namespaces)}) "
        "GROUP BY batch ORDER BY 2 DESC, 1 LIMIT ?",
        *namespaces,
        limit,
    )


def _old(namespaces: Sequence[str]) -> str:
    placed = f"namespace IN ({placeholders(namespaces)}) AND content_type = ? AND occurred_at <= ?"
    return f"WHERE {placed} AND {LIVE} AND NOT {_EXEMPT}"
