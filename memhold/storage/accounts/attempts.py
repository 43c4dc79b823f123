"""Counts of failed attempts, which throttling reads."""

from memhold.storage.interface import Tx


def get(tx: Tx, bucket: str) -> tuple[int, float]:
    """The number of failures, and the time of the last."""
    failures, last_at = tx.row("SELECT failures, last_at FROM attempts WHERE bucket = ?", bucket) or (0, 0.0)
    return failures, last_at


def add(tx: Tx, bucket: str, now: float) -> None:
    tx.upsert("attempts", {"bucket": bucket}, {"failures": get(tx, bucket)[0] + 1, "last_at": now})


def take_back(tx: Tx, bucket: str) -> None:
    tx.execute("UPDATE attempts SET failures = failures - 1 WHERE bucket = ? AND failures > 0", bucket)


def clear(tx: Tx, bucket: str) -> None:
    tx.execute("DELETE FROM attempts WHERE bucket = ?", bucket)


def clear_before(tx: Tx, moment: float) -> None:
    tx.execute("DELETE FROM attempts WHERE last_at < ?", moment)
