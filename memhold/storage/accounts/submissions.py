"""Forms that browsers have sent, each with its sealed answer."""

from typing import NamedTuple

from memhold.storage.interface import Tx

KEPT_PER_PERSON = 200


class Submission(NamedTuple):
    sealed_reply: str | None  # None while the form is being handled
    reply_until: float | None


def get(tx: Tx, submission_id: str, now: float) -> Submission | None:
    row = tx.row(
        "SELECT sealed_reply, reply_until FROM submissions WHERE id = ? AND expires_at > ?", submission_id, now
    )
    return Submission(*row) if row else None


def claim(tx: Tx, submission_id: str, now: float, expires_at: float) -> bool:
    """False if it was sent before. Also clears away what has lapsed."""
    tx.execute("DELETE FROM submissions WHERE expires_at <= ?", now)
    tx.execute("UPDATE submissions SET sealed_reply = '', reply_until = NULL WHERE reply_until <= ?", now)
    if get(tx, submission_id, now):
        return False
    tx.insert("submissions", {"id": submission_id, "expires_at": expires_at})
    return True


def finish(tx: Tx, submission_id: str, user_id: str | None, done: Submission, expires_at: float) -> None:
    if not tx.row("SELECT 1 FROM users WHERE id = ?", user_id or ""):  # the form may have removed its sender
        user_id = None
    tx.update("submissions", {"id": submission_id}, done._asdict() | {"user_id": user_id, "expires_at": expires_at})
    if user_id:
        others = "SELECT id FROM submissions WHERE user_id = ? AND id <> ? ORDER BY expires_at DESC"
        for old in tx.column(others, user_id, submission_id)[KEPT_PER_PERSON:]:
            delete(tx, old)


def delete(tx: Tx, submission_id: str) -> None:
    tx.execute("DELETE FROM submissions WHERE id = ?", submission_id)
