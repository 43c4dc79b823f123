"""The part of a vault's size that lies in some of its namespaces."""

from collections.abc import Sequence

from memhold.storage.interface import Tx, placeholders
from memhold.storage.vault.memories import size_sql


def stored(tx: Tx, namespaces: Sequence[str]) -> int:
    """Memories in any state."""
    return int(
        tx.value(f"SELECT sum(stored) FROM namespaces WHERE name IN ({placeholders(namespaces)})", *namespaces) or 0
    )


def size(tx: Tx, namespaces: Sequence[str]) -> int:
    """Bytes, without those of revisions that a memory had somewhere else before it was moved here."""
    among = placeholders(namespaces)
    tallied = tx.value(f"SELECT sum(bytes) FROM namespaces WHERE name IN ({among})", *namespaces)
    elsewhere = tx.value(
        f"SELECT sum({size_sql('r')}) FROM revisions r "
        f"WHERE r.namespace NOT IN ({among}) AND (SELECT m.namespace FROM memories m WHERE m.id = r.id) IN ({among})",
        *namespaces,
        *namespaces,
    )
    return int(tallied or 0) - int(elsewhere or 0)
