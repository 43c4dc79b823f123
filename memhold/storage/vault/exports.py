"""Reads a vault a page at a time, for an export."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from memhold.storage.interface import Tx, placeholders
from memhold.storage.records import Link
from memhold.storage.vault import memories
from memhold.storage.vault.namespaces import within


class _Everything(tuple[str, ...]):
    """It has no items, so it adds no parameters to a query."""


# In place of a list of namespaces: all of them. With end users, there can be more than a query takes.
EVERYTHING = _Everything()


class Scope(NamedTuple):
    """Which memories an export holds."""

    namespaces: Sequence[str]
    forgotten_too: bool


def _covered(scope: Scope, table: str = "memories") -> str:
    kept = "1 = 1" if scope.forgotten_too else f"{table}.state <> 'forgotten'"
    return kept if scope.namespaces is EVERYTHING else f"{within(scope.namespaces, f'{table}.namespace')} AND {kept}"


def sizes(tx: Tx, scope: Scope, after: int, limit: int) -> list[tuple[int, int]]:
    """The next ids, each with the size of its current revision."""
    sql = f"SELECT id, {memories.size_sql('memories')} FROM memories WHERE id > ? AND {_covered(scope)}"
    return tx.rows(f"{sql} ORDER BY id LIMIT ?", after, *scope.namespaces, limit)


def namespaces_using(tx: Tx, scope: Scope, fields: Sequence[str]) -> list[str]:
    """The namespaces in which an exported memory, now or in an earlier revision, has a value in one of `fields`."""
    halves = [
        f"SELECT {r}.namespace FROM {tables} WHERE {_covered(scope, 'm')} "
        f"AND coalesce({', '.join(f'{r}.{name}' for name in fields)}) IS NOT NULL"
        for r, tables in (("m", "memories m"), ("r", "revisions r JOIN memories m ON m.id = r.id"))
    ]
    return tx.column(" UNION ".join(halves), *scope.namespaces, *scope.namespaces)


def count(tx: Tx, scope: Scope) -> int:
    return int(tx.value(f"SELECT count(*) FROM memories WHERE {_covered(scope)}", *scope.namespaces))


def covered_among(tx: Tx, scope: Scope, ids: Collection[int]) -> set[int]:
    return set(
        tx.column(
            f"SELECT id FROM memories WHERE id IN ({placeholders(ids)}) AND {_covered(scope)}", *ids, *scope.namespaces
        )
    )


def links_from(tx: Tx, scope: Scope, ids: Collection[int]) -> list[Link]:
    """Only those whose other end is exported too."""
    sql = (
        "SELECT l.source_id, l.target_id, l.relation, l.author, l.created_at FROM links l "
        f"JOIN memories m ON m.id = l.target_id WHERE l.source_id IN ({placeholders(ids)}) "
        f"AND {_covered(scope, 'm')} ORDER BY 1, 2, 3"
    )
    return [Link(*row) for row in tx.rows(sql, *ids, *scope.namespaces)]
