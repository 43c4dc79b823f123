"""Entity cards: ordinary memories whose key starts with `entity:`."""

from collections.abc import Sequence

from memhold.storage.interface import Tx, marks
from memhold.storage.records import Memory
from memhold.storage.vault import memories

KEY_PREFIX = "entity:"


def cards(tx: Tx, namespaces: Sequence[str], now: float) -> list[Memory]:
    # The range only narrows the walk; the prefix is tested apart because collations order punctuation differently.
    sql = (
        f"SELECT {memories.COLUMNS} FROM memories WHERE key >= 'entity' AND key < 'entitz' AND key LIKE ? "
        f"AND namespace || '' IN ({marks(namespaces)}) AND {memories.LIVE}"
    )
    found = map(memories.from_row, tx.rows(sql, f"{KEY_PREFIX}%", *namespaces, now))
    return sorted(found, key=lambda card: card.id)
