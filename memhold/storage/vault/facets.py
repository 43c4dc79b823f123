"""The table of facets, which follows each memory's `metadata` and `files`."""

from typing import Any

from memhold.storage import facets
from memhold.storage.facets import AllOf, AnyOf, Condition, Holds, Not, Within
from memhold.storage.interface import Tx, placeholders
from memhold.storage.records import Memory


def add(tx: Tx, *added: Memory) -> None:
    rows = [(memory.id, *facet) for memory in added if memory.metadata or memory.files for facet in _of(memory)]
    if rows:
        tx.insert_many("memory_facets", "memory_id, name, value", rows)


def revise(tx: Tx, old: Memory, new: Memory) -> None:
    if _of(old) != _of(new):
        tx.execute("DELETE FROM memory_facets WHERE memory_id = ?", old.id)
        add(tx, new)


def _of(memory: Memory) -> list[tuple[str, str]]:
    found = {(facets.FILE, facets.encoded_path(path)) for path in memory.files}
    for name, value in memory.metadata.items():
        found.update((name, facets.encoded(item)) for item in (value if isinstance(value, list) else [value]))
    return sorted(found)


def rows_of(test: Holds | Within) -> tuple[str, list[Any]]:
    """The table and WHERE clause of the facets that pass, and its parameters."""
    if isinstance(test, Holds):
        return f"memory_facets WHERE name = ? AND value IN ({placeholders(test.values)})", [test.name, *test.values]
    return "memory_facets WHERE name = ? AND value >= ? AND value < ?", [test.name, test.low, test.high]


def listed_in(rows: str, *, few: bool) -> str:
    """That a memory has one of `rows`. With `few`, each memory is looked up, in place of listing the rows first."""
    return (
        f"EXISTS (SELECT 1 FROM {rows} AND memory_id = memories.id)" if few else f"id IN (SELECT memory_id FROM {rows})"
    )


def clause(condition: Condition, *, few: bool = False) -> tuple[str, list[Any]]:
    """A WHERE clause on the table `memories`, and its parameters."""
    if isinstance(condition, Not):
        inner, parameters = clause(condition.condition, few=few)
        return f"NOT ({inner})", parameters
    if isinstance(condition, AllOf | AnyOf):
        joint, empty = (" AND ", "1 = 1") if isinstance(condition, AllOf) else (" OR ", "1 = 0")
        parts = [clause(part, few=few) for part in condition.conditions]
        return f"({joint.join(sql for sql, _ in parts) or empty})", [value for _, values in parts for value in values]
    rows, parameters = rows_of(condition)
    return listed_in(rows, few=few), parameters
