"""Ids that narrow a comparison: standing memories, and those that belong to a project through a tag."""

from collections.abc import Sequence

from memhold.storage.interface import Tx, placeholders
from memhold.storage.vault import search

TYPES = ("decision", "preference")


def any_in(tx: Tx, namespaces: Sequence[str]) -> bool:
    """Whether a decision, preference or synced document lies there, in any state. Indexes alone answer it."""
    among = f"SELECT 1 FROM memories WHERE namespace IN ({placeholders(namespaces)})"
    sql = f"{among} AND content_type IN ({placeholders(TYPES)}) UNION ALL {among} AND path IS NOT NULL LIMIT 1"
    return tx.row(sql, *namespaces, *TYPES, *namespaces) is not None


def synced_ids(tx: Tx, namespaces: Sequence[str]) -> str:
    """As `search.memory_ids` gives them."""
    where = f"namespace IN ({placeholders(namespaces)}) AND path IS NOT NULL"
    return search.memory_ids(tx, f"(SELECT id AS memory_id FROM memories WHERE {where}) AS synced", namespaces)


def project_tagged_ids(tx: Tx) -> str:
    # ";" is the character after ":".
    return search.memory_ids(tx, "memory_tags WHERE tag > 'project:' AND tag < 'project;'", ())
