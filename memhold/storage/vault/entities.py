"""Entity cards: ordinary memories whose key starts with `entity:`."""

from collections.abc import Sequence

from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import memories
from memhold.storage.vault.namespaces import within

KEY_PREFIX = "entity:"
# Not LIKE, which would ignore the case of letters.
IS_CARD = f"coalesce(substr(key, 1, {len(KEY_PREFIX)}), '') = '{KEY_PREFIX}'"


def cards(tx: Tx, namespaces: Sequence[str], now: float) -> list[Memory]:
    """As `memories.previews`."""
    # The range only narrows the walk.
    sql = (
        f"SELECT {memories.PREVIEW_COLUMNS} FROM memories WHERE key >= 'entity' AND key < 'entitz' AND {IS_CARD} "
        f"AND {within(namespaces)} AND {memories.LIVE}"
    )
    found = map(memories.from_row, tx.rows(sql, *namespaces, now))
    return sorted(found, key=lambda card: card.id)
