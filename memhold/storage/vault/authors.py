from collections.abc import Sequence

from memhold.storage.interface import Tx
from memhold.storage.vault.namespaces import within


def has_written(tx: Tx, author: str, namespaces: Sequence[str]) -> bool:
    """Whether any memory there, in whatever state, is theirs."""
    sql = f"SELECT 1 FROM memories WHERE author = ? AND {within(namespaces)} LIMIT 1"
    return tx.row(sql, author, *namespaces) is not None
