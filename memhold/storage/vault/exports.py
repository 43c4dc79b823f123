"""Reads a vault a page at a time, for an export."""

from collections.abc import Collection, Sequence

from memhold.storage.interface import Tx, placeholders
from memhold.storage.records import Link
from memhold.storage.vault import memories
from memhold.storage.vault.namespaces import within


class _Everything(tuple[str, ...]):
    """It has no items, so it adds no parameters to a query."""


# In place of a list of namespaces: all of them. With end users, there can be more than a query takes.
EVERYTHING = _Everything()


def _covered(namespaces: Sequence[str], table: str = "memories") -> str:
    kept = f"{table}.state <> 'forgotten'"
    return kept if namespaces is EVERYTHING else f"{within(namespaces, f'{table}.namespace')} AND {kept}"


def sizes(tx: Tx, namespaces: Sequence[str], after: int, limit: int) -> list[tuple[int, int]]:
    """The next ids, each with the size of its current revision."""
    sql = f"SELECT id, {memories.size_sql('memories')} FROM memories WHERE id > ? AND {_covered(namespaces)}"
    return tx.rows(f"{sql} ORDER BY id LIMIT ?", after, *namespaces, limit)


def namespaces_using(tx: Tx, namespaces: Sequence[str], fields: Sequence[str]) -> list[str]:
    """The namespaces in which an exported memory, now or in an earlier revision, has a value in one of `fields`."""
    halves = [
        f"SELECT {r}.namespace FROM {tables} WHERE {_covered(namespaces, 'm')} "
        f"AND coalesce({', '.join(f'{r}.{name}' for name in fields)}) IS NOT NULL"
        for r, tables in (("m", "memories m"), ("r", "revisions r JOIN memories m ON m.id = r.id"))
    ]
    return tx.column(" UNION ".join(halves), *namespaces, *namespaces)


def count(tx: Tx, namespaces: Sequence[str]) -> int:
    return int(tx.value(f"SELECT count(*) FROM memories WHERE {_covered(namespaces)}", *namespaces))


def covered_among(tx: Tx, namespaces: Sequence[str], ids: Collection[int]) -> set[int]:
    return set(
        tx.column(
            f"SELECT id FROM memories WHERE id IN ({placeholders(ids)}) AND {_covered(namespaces)}", *ids, *namespaces
        )
    )


def links_from(tx: Tx, namespaces: Sequence[str], ids: Collection[int]) -> list[Link]:
    """Only those whose other end is exported too."""
    sql = (
        "SELECT l.source_id, l.target_id, l.relation, l.author, l.created_at FROM links l "
        f"JOIN memories m ON m.id = l.target_id WHERE l.source_id IN ({placeholders(ids)}) "
        f"AND {_covered(namespaces, 'm')} ORDER BY 1, 2, 3"
    )
    return [Link(*row) for row in tx.rows(sql, *ids, *namespaces)]
