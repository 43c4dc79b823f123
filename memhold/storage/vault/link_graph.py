"""The links of a whole vault, for drawing."""

from collections.abc import Sequence

from memhold.storage.interface import Tx, placeholders


def newest(tx: Tx, namespaces: Sequence[str], limit: int) -> list[tuple[int, int, str]]:
    """Source, target and relation, from the newest source back. Both ends are in `namespaces`, and not forgotten."""
    seen = [
        f"(SELECT m.namespace FROM memories m WHERE m.id = l.{end} AND m.state <> 'forgotten') "
        f"IN ({placeholders(namespaces)})"
        for end in ("source_id", "target_id")
    ]
    sql = (
        f"SELECT source_id, target_id, relation FROM links l WHERE {' AND '.join(seen)} "
        "ORDER BY source_id DESC, target_id DESC, relation DESC LIMIT ?"
    )
    return [(source, target, relation) for source, target, relation in tx.rows(sql, *namespaces, *namespaces, limit)]
