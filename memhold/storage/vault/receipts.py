"""The replies to recent changes, by a digest of the request that made each."""

from memhold.storage.interface import Tx


def find(tx: Tx, request: str, since: float) -> str | None:
    reply: str | None = tx.value("SELECT reply FROM receipts WHERE request = ? AND at >= ?", request, since)
    return reply


def keep(tx: Tx, request: str, now: float, reply: str) -> None:
    tx.insert("receipts", {"request": request, "at": now, "reply": reply})


def drop_before(tx: Tx, moment: float) -> None:
    tx.execute("DELETE FROM receipts WHERE at < ?", moment)
