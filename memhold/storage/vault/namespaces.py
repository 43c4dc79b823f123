"""Which namespaces a vault holds, and how much is in each."""

from collections.abc import Sequence

from memhold.schemas.names import is_end_user
from memhold.storage.interface import Tx, placeholders


def names(tx: Tx) -> list[str]:
    """The team's own, without those of end users."""
    return tx.column(f"SELECT name FROM {team_rows(tx, 'namespaces', 'namespaces_of_team', 'name')} ORDER BY name")


def team_rows(tx: Tx, table: str, index: str, column: str) -> str:
    """A table and a WHERE clause that read one of the indexes that leave end users out. SQLite has to be told."""
    hint = f" INDEXED BY {index}" if tx.dialect == "sqlite" else ""
    return f"{table}{hint} WHERE length(replace({column}, '@', '')) = length({column})"


def of_end_users(tx: Tx, agent_root: str) -> list[str]:
    """Those of the end users of the agent whose namespace is `agent_root`."""
    # "A" is the character after "@".
    return tx.column("SELECT name FROM namespaces WHERE name >= ? AND name < ?", f"{agent_root}/@", f"{agent_root}/A")


def is_one_end_user(among: Sequence[str]) -> bool:
    """Their rows are a tiny part of the vault, so a query should start from their namespace."""
    return len(among) == 1 and is_end_user(among[0])


def within(among: Sequence[str], column: str = "namespace") -> str:
    """`column IN (...)`, for a query that should walk some other index, unless it is for one end user."""
    return f"{column} IN (?)" if is_one_end_user(among) else f"{column} || '' IN ({placeholders(among)})"


def exists(tx: Tx, name: str) -> bool:
    return tx.row("SELECT 1 FROM namespaces WHERE name = ?", name) is not None


def below(column: str, root: str) -> tuple[str, tuple[str, ...]]:
    """A condition that the column is `root` or lies below it, and its parameters."""
    # "0" is the character after "/".
    return f"({column} = ? OR ({column} >= ? AND {column} < ?))", (root, f"{root}/", f"{root}0")


def holds_anything(tx: Tx, root: str, now: float) -> bool:
    """Whether a memory, an earlier revision, a proposal, a sync, a claim or a notice lies in `root` or below it."""
    condition, bounds = below("namespace", root)
    tables = ("memories", "revisions", "proposals", "syncs")
    stored = any(tx.row(f"SELECT 1 FROM {table} WHERE {condition} LIMIT 1", *bounds) for table in tables)
    return stored or bool(tx.row(f"SELECT 1 FROM board WHERE {condition} AND expires_at > ? LIMIT 1", *bounds, now))


def live_counts(tx: Tx, among: Sequence[str], now: float) -> dict[str, int]:
    counts: dict[str, int] = dict(
        tx.rows(f"SELECT name, live FROM namespaces WHERE name IN ({placeholders(among)})", *among)
    )
    expired = "expires_at <= ? AND state = 'live' AND superseded_by IS NULL"
    for namespace in tx.column(f"SELECT namespace FROM memories WHERE {expired} AND {within(among)}", now, *among):
        if namespace in counts:
            counts[namespace] -= 1
    return counts


def usage(tx: Tx) -> tuple[int, int]:
    """Memories in any state, and the bytes that they and their revisions count towards the quota."""
    stored, size = tx.rows("SELECT coalesce(sum(stored), 0), coalesce(sum(bytes), 0) FROM namespaces")[0]
    return int(stored), int(size)


def tally(tx: Tx, name: str, *, stored: int, live: int, size: int) -> None:
    sql = "UPDATE namespaces SET stored = stored + ?, live = live + ?, bytes = bytes + ? WHERE name = ?"
    if not tx.execute(sql, stored, live, size, name):
        tx.insert("namespaces", {"name": name, "stored": stored, "live": live, "bytes": size})
    elif stored < 0:
        tx.execute("DELETE FROM namespaces WHERE name = ? AND stored = 0", name)
