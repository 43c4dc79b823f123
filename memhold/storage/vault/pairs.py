"""Pairs of memories that conflict or repeat each other, and the little of a memory that comparing needs."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from memhold.storage.interface import Tx, placeholders
from memhold.storage.vault.entities import IS_CARD
from memhold.storage.vault.memories import LIVE, live_as

Kind = Literal["conflict", "duplicate", "dismissed"]
Ids = tuple[int, int]  # the lower first
# The reason of a conflict that a caller reported. No comparison would find it again.
REPORTED = "reported"


class Brief(NamedTuple):
    id: int
    namespace: str
    title: str
    opening: str
    size: int
    occurred_at: float
    speaker: str | None  # who "I" is
    digest: bytes


class Pair(NamedTuple):
    low_id: int
    high_id: int
    kind: Kind
    reason: str
    low_digest: bytes
    high_digest: bytes

    @staticmethod
    def of(one: Brief, other: Brief, kind: Kind, reason: str = "") -> "Pair":
        low, high = (one, other) if one.id < other.id else (other, one)
        return Pair(low.id, high.id, kind, reason, low.digest, high.digest)


def briefs(tx: Tx, ids: Collection[int], characters: int, now: float) -> dict[int, Brief]:
    """Those that are live. Entity cards are left out: they are all built alike, and state no facts."""
    rows = tx.rows(
        f"SELECT id, namespace, title, substr(content, 1, {characters:d}), octet_length(content), occurred_at, "
        f"coalesce(author_user_id, author_agent_id), digest FROM memories WHERE id IN ({placeholders(ids)}) AND {LIVE} "
        f"AND NOT ({IS_CARD}) ORDER BY id",
        *ids,
        now,
    )
    return {row[0]: Brief(*row) for row in rows}


def live_ids(tx: Tx, namespaces: Sequence[str], now: float, below: int | None, limit: int) -> list[int]:
    """Highest first."""
    sql = f"SELECT id FROM memories WHERE id < ? AND namespace || '' IN ({placeholders(namespaces)}) AND {LIVE}"
    return tx.column(f"{sql} ORDER BY id DESC LIMIT ?", below or 2**62, *namespaces, now, limit)


def record(tx: Tx, found: Iterable[Pair]) -> None:
    """Leaves a dismissal or a report as it is, and skips a pair of which one memory has been erased meanwhile."""
    for pair in found:
        both_exist = tx.value("SELECT count(*) FROM memories WHERE id IN (?, ?)", *pair[:2]) == 2
        if both_exist and not is_dismissed(tx, pair[:2]) and not is_reported(tx, pair):
            values = pair._asdict()
            tx.upsert("pairs", {name: values.pop(name) for name in ("low_id", "high_id")}, values)


def dismiss(tx: Tx, ids: Ids) -> None:
    values = {"kind": "dismissed", "reason": "", "low_digest": b"", "high_digest": b""}
    tx.upsert("pairs", {"low_id": ids[0], "high_id": ids[1]}, values)


def remove(tx: Tx, ids: Ids) -> None:
    tx.execute("DELETE FROM pairs WHERE low_id = ? AND high_id = ?", *ids)


def is_dismissed(tx: Tx, ids: Ids) -> bool:
    return tx.row("SELECT 1 FROM pairs WHERE low_id = ? AND high_id = ? AND kind = 'dismissed'", *ids) is not None


def is_reported(tx: Tx, pair: Pair) -> bool:
    """With both texts as they are in `pair`."""
    sql = "SELECT 1 FROM pairs WHERE low_id = ? AND high_id = ? AND reason = ? AND low_digest = ? AND high_digest = ?"
    return tx.row(sql, pair.low_id, pair.high_id, REPORTED, pair.low_digest, pair.high_digest) is not None


def touching(tx: Tx, kind: Kind, ids: Collection[int], now: float) -> list[tuple[int, int, str]]:
    """For each standing pair with a memory in `ids`: that memory's id, and the other's id and namespace."""
    halves = [
        f"SELECT {near}.id, {far}.id, {far}.namespace {_STANDING} "
        f"AND p.kind || '' = ? AND p.{column} IN ({placeholders(ids)})"
        for near, far, column in (("a", "b", "low_id"), ("b", "a", "high_id"))
    ]
    return sorted(tx.rows(" UNION ALL ".join(halves), *(2 * [now, now, kind, *ids])))


def standing(
    tx: Tx, kind: Kind, within: Sequence[str], readable: Sequence[str], now: float, limit: int, below: Ids | None = None
) -> list[Ids]:
    """Pairs with a memory in `within` and both in `readable`, newest first."""
    sql, parameters = _among(kind, within, readable, now)
    if below:
        sql += " AND (p.high_id, p.low_id) < (?, ?)"
        parameters += reversed(below)
    order = "ORDER BY p.high_id DESC, p.low_id DESC"
    return tx.rows(f"SELECT p.low_id, p.high_id {sql} {order} LIMIT ?", *parameters, limit)


def count(tx: Tx, kind: Kind, within: Sequence[str], readable: Sequence[str], now: float) -> int:
    sql, parameters = _among(kind, within, readable, now)
    return int(tx.value(f"SELECT count(*) {sql}", *parameters))


# A pair stands while both memories are live and as they were when compared.
_STANDING = (
    "FROM pairs p CROSS JOIN memories a CROSS JOIN memories b WHERE a.id = p.low_id AND b.id = p.high_id "
    f"AND a.digest = p.low_digest AND {live_as('a')} AND b.digest = p.high_digest AND {live_as('b')}"
)


def _among(kind: Kind, within: Sequence[str], readable: Sequence[str], now: float) -> tuple[str, list[Any]]:
    def placed(joint: str, names: Sequence[str]) -> str:
        return f"(a.namespace || '' IN ({placeholders(names)}) {joint} b.namespace || '' IN ({placeholders(names)}))"

    sql = f"{_STANDING} AND p.kind = ? AND {placed('AND', readable)} AND {placed('OR', within)}"
    return sql, [now, now, kind, *readable, *readable, *within, *within]
