"""The links and supersessions of a whole vault, for drawing."""

from collections.abc import Sequence

from memhold.storage.interface import Tx, placeholders

Edge = tuple[int, int, str]  # source, target and relation


def newest(tx: Tx, within: Sequence[str], readable: Sequence[str], limit: int) -> list[Edge]:
    """From the newest source back. One end is in `within`, both are in `readable`, and neither is forgotten."""

    def placed(joint: str, names: Sequence[str]) -> str:
        return f"(s.namespace || '' IN ({placeholders(names)}) {joint} t.namespace || '' IN ({placeholders(names)}))"

    seen = f"s.state <> 'forgotten' AND t.state <> 'forgotten' AND {placed('AND', readable)} AND {placed('OR', within)}"
    parameters = (*readable, *readable, *within, *within, limit)
    links = tx.rows(
        "SELECT source_id, target_id, relation FROM links l CROSS JOIN memories s CROSS JOIN memories t "
        f"WHERE s.id = l.source_id AND t.id = l.target_id AND {seen} "
        "ORDER BY source_id DESC, target_id DESC, relation DESC LIMIT ?",
        *parameters,
    )
    supersessions = tx.rows(
        "SELECT t.superseded_by, t.id, 'supersedes' FROM memories t CROSS JOIN memories s "
        f"WHERE t.superseded_by IS NOT NULL AND s.id = t.superseded_by AND {seen} "
        "ORDER BY t.superseded_by DESC, t.id DESC LIMIT ?",
        *parameters,
    )
    return sorted([*links, *supersessions], reverse=True)[:limit]
