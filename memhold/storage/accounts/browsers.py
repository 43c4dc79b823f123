"""Browser sessions, and the browsers that a person has signed in from."""

from memhold.storage.interface import Tx

KNOWN_PER_PERSON = 20


def start_session(
    tx: Tx, token_hash: str, user_id: str, *, complete: bool, company: bool, now: float, expires_at: float
) -> None:
    tx.execute("DELETE FROM browser_sessions WHERE expires_at <= ?", now)
    values = {"token_hash": token_hash, "user_id": user_id, "complete": int(complete), "expires_at": expires_at}
    tx.insert("browser_sessions", values | {"company_sign_in_at": now if company else None})


def session_user(tx: Tx, token_hash: str, now: float, *, complete: bool) -> str | None:
    sql = "SELECT user_id FROM browser_sessions WHERE token_hash = ? AND complete = ? AND expires_at > ?"
    user_id: str | None = tx.value(sql, token_hash, int(complete), now)
    return user_id


def company_sign_in_at(tx: Tx, token_hash: str) -> float | None:
    at: float | None = tx.value("SELECT company_sign_in_at FROM browser_sessions WHERE token_hash = ?", token_hash)
    return at


def end_session(tx: Tx, token_hash: str) -> bool:
    return tx.execute("DELETE FROM browser_sessions WHERE token_hash = ?", token_hash) > 0


def end_sessions(tx: Tx, user_id: str) -> None:
    tx.execute("DELETE FROM browser_sessions WHERE user_id = ?", user_id)


def remember(tx: Tx, user_id: str, browser_hash: str, now: float) -> None:
    tx.upsert("known_browsers", {"user_id": user_id, "browser_hash": browser_hash}, {"seen_at": now})
    newest = tx.column("SELECT browser_hash FROM known_browsers WHERE user_id = ? ORDER BY seen_at DESC", user_id)
    for old in newest[KNOWN_PER_PERSON:]:
        tx.execute("DELETE FROM known_browsers WHERE user_id = ? AND browser_hash = ?", user_id, old)


def forget_all(tx: Tx, user_id: str) -> None:
    tx.execute("DELETE FROM known_browsers WHERE user_id = ?", user_id)


def is_known(tx: Tx, user_id: str, browser_hash: str) -> bool:
    sql = "SELECT 1 FROM known_browsers WHERE user_id = ? AND browser_hash = ?"
    return tx.row(sql, user_id, browser_hash) is not None
