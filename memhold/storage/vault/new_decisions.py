"""The decisions that have newly appeared in some namespaces: saved, approved, moved in, or made from another type."""

from collections.abc import Sequence
from typing import Literal

from memhold.storage.interface import Tx, placeholders
from memhold.storage.vault.memories import live_as


def since(
    tx: Tx, namespaces: Sequence[str], column: Literal["seq", "updated_at"], after: float, now: float
) -> list[int]:
    """The live ones that were no decision in those namespaces until `column` passed `after`. Newest first."""
    among = f"IN ({placeholders(namespaces)})"
    # `|| ''` keeps the planner on the index of `column`, so that the cost follows the changes and not the vault.
    return sorted(
        tx.column(
            f"SELECT m.id FROM memories m WHERE m.{column} > ? AND m.namespace || '' {among} "
            f"AND m.content_type = 'decision' AND {live_as('m')} AND NOT EXISTS (SELECT 1 FROM revisions r "
            f"WHERE r.id = m.id AND r.{column} + 0 <= ? AND r.content_type = 'decision' AND r.namespace || '' {among})",
            after,
            *namespaces,
            now,
            after,
            *namespaces,
        ),
        reverse=True,
    )
