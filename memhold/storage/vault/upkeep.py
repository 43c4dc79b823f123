"""What upkeep keeps and looks for: the scan's progress, counts of searches, idle decisions and stale links."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from memhold.storage.interface import Tx, placeholders
from memhold.storage.vault.memories import LIVE, live_as


class SearchCounts(NamedTuple):
    searches: int = 0
    weak: int = 0
    empty: int = 0


def progress(tx: Tx, namespaces: Sequence[str]) -> dict[str, int]:
    sql = f"SELECT namespace, seq FROM scan_progress WHERE namespace IN ({placeholders(namespaces)})"
    return dict.fromkeys(namespaces, 0) | dict(tx.rows(sql, *namespaces))


def advance(tx: Tx, namespace: str, seq: int) -> None:
    if progress(tx, [namespace])[namespace] < seq:
        tx.upsert("scan_progress", {"namespace": namespace}, {"seq": seq})


def rewind(tx: Tx, namespace: str, seq: int) -> None:
    tx.execute("UPDATE scan_progress SET seq = ? WHERE namespace = ? AND seq > ?", seq, namespace, seq)


def unscanned(tx: Tx, namespace: str, now: float, limit: int) -> list[tuple[int, int]]:
    """The `seq` and id of the live memories that changed first after the scan passed."""
    sql = f"SELECT seq, id FROM memories WHERE seq > ? AND namespace || '' = ? AND {LIVE} ORDER BY seq LIMIT ?"
    return tx.rows(sql, progress(tx, [namespace])[namespace], namespace, now, limit)


def backlog(tx: Tx, namespaces: Sequence[str], now: float) -> dict[str, int]:
    """How many live memories await the scan, in each namespace that has any."""
    sql = (
        "SELECT m.namespace || '', count(*) FROM memories m LEFT JOIN scan_progress p ON p.namespace = m.namespace "
        f"WHERE m.seq > ? AND m.seq > coalesce(p.seq, 0) AND m.namespace || '' IN ({placeholders(namespaces)}) "
        f"AND {LIVE} GROUP BY 1"
    )
    return dict(tx.rows(sql, min(progress(tx, namespaces).values(), default=0), *namespaces, now))


def first_vectors(tx: Tx, ids: Collection[int], model: str) -> dict[int, bytes | None]:
    """The vector of each memory's first passage; None while it waits for this model."""
    sql = f"SELECT memory_id, model, vector FROM passages WHERE memory_id IN ({placeholders(ids)}) AND start = 0"
    return {memory_id: vector if made_by == model else None for memory_id, made_by, vector in tx.rows(sql, *ids)}


def add_searches(tx: Tx, agent_id: str, day: int, counts: SearchCounts) -> None:
    sql = "UPDATE search_counts SET searches = searches + ?, weak = weak + ?, empty = empty + ? "
    if not tx.execute(f"{sql} WHERE voice = ? AND day = ?", *counts, agent_id, day):
        tx.insert("search_counts", {"voice": agent_id, "day": day, **counts._asdict()})


def searches(tx: Tx, agent_ids: Sequence[str], first_day: int) -> SearchCounts:
    sql = (
        "SELECT sum(searches), sum(weak), sum(empty) FROM search_counts "
        f"WHERE day >= ? AND voice IN ({placeholders(agent_ids)})"
    )
    return SearchCounts(*(int(total or 0) for total in tx.rows(sql, first_day, *agent_ids)[0]))


def drop_searches(tx: Tx, before_day: int) -> None:
    tx.execute("DELETE FROM search_counts WHERE day < ?", before_day)


def unused_decisions(tx: Tx, namespaces: Sequence[str], now: float) -> list[tuple[float, int]]:
    """The times and ids of unpinned, unsynced decisions that nobody has read or found helpful, oldest first."""
    return tx.rows(
        f"SELECT occurred_at, id FROM memories m WHERE namespace IN ({placeholders(namespaces)}) "
        f"AND content_type = 'decision' AND pinned = 0 AND path IS NULL AND {LIVE} "
        "AND NOT EXISTS (SELECT 1 FROM uses WHERE memory_id = m.id) "
        "AND NOT EXISTS (SELECT 1 FROM feedback WHERE memory_id = m.id AND verdict = 'helpful') ORDER BY 1, 2",
        *namespaces,
        now,
    )


def stale_links(tx: Tx, within: Sequence[str], readable: Sequence[str], now: float) -> list[tuple[int, int, str, int]]:
    """Links between a live memory in `within` and a retired one in `readable` that it does not itself supersede.

    Each is a source id, a target id, the relation, and the retired one's id.
    """
    halves = [
        "SELECT l.source_id, l.target_id, l.relation, gone.id FROM links l CROSS JOIN memories here "
        f"CROSS JOIN memories gone WHERE here.id = l.{near} AND gone.id = l.{far} "
        f"AND {live_as('here')} AND NOT ({live_as('gone')}) AND coalesce(gone.superseded_by, 0) <> here.id "
        f"AND here.namespace || '' IN ({placeholders(within)}) AND gone.namespace || '' IN ({placeholders(readable)})"
        for near, far in (("source_id", "target_id"), ("target_id", "source_id"))
    ]
    return sorted(tx.rows(" UNION ALL ".join(halves), *(2 * [now, now, *within, *readable])), reverse=True)
