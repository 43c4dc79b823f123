"""Reads a vault a page at a time, for an export."""

from collections.abc import Collection, Sequence

from memhold.storage.interface import Tx, placeholders
from memhold.storage.records import Link, Memory
from memhold.storage.vault import memories


def _covered(namespaces: Sequence[str], table: str = "memories") -> str:
    return f"{table}.namespace || '' IN ({placeholders(namespaces)}) AND {table}.state <> 'forgotten'"


def sizes(tx: Tx, namespaces: Sequence[str], after: int, limit: int) -> list[tuple[int, int]]:
    """The next ids, each with a rough size of the memory and its history.

    Revisions made outside `namespaces` may be hidden from the caller, so they count as being of the present size.
    """
    sql = (
        "SELECT id, revision * octet_length(content) + CASE revision WHEN 1 THEN 0 ELSE ("
        "SELECT coalesce(sum(octet_length(r.content)), 0) FROM revisions r "
        f"WHERE r.id = memories.id AND r.namespace || '' IN ({placeholders(namespaces)})) END "
        f"FROM memories WHERE id > ? AND {_covered(namespaces)} ORDER BY id LIMIT ?"
    )
    return [(row[0], row[1]) for row in tx.rows(sql, *namespaces, after, *namespaces, limit)]


def count(tx: Tx, namespaces: Sequence[str]) -> int:
    return int(tx.value(f"SELECT count(*) FROM memories WHERE {_covered(namespaces)}", *namespaces))


def covered_among(tx: Tx, namespaces: Sequence[str], ids: Collection[int]) -> set[int]:
    return set(
        tx.column(
            f"SELECT id FROM memories WHERE id IN ({placeholders(ids)}) AND {_covered(namespaces)}", *ids, *namespaces
        )
    )


def revisions_of(tx: Tx, ids: Collection[int]) -> list[Memory]:
    sql = f"SELECT {memories.COLUMNS} FROM revisions WHERE id IN ({placeholders(ids)}) ORDER BY id, revision"
    return [memories.from_row(row) for row in tx.rows(sql, *ids)]


def links_from(tx: Tx, namespaces: Sequence[str], ids: Collection[int]) -> list[Link]:
    """Only those whose other end is exported too."""
    sql = (
        "SELECT l.source_id, l.target_id, l.relation, l.author, l.created_at FROM links l "
        f"JOIN memories m ON m.id = l.target_id WHERE l.source_id IN ({placeholders(ids)}) "
        f"AND {_covered(namespaces, 'm')} ORDER BY 1, 2, 3"
    )
    return [Link(*row) for row in tx.rows(sql, *ids, *namespaces)]
