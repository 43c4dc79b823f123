"""Password hashes, and the links that set one."""

from typing import Literal, NamedTuple

from memhold.storage.interface import Tx

LinkKind = Literal["invitation", "reset"]


class Password(NamedTuple):
    hash: str
    changed_at: float


class PasswordLink(NamedTuple):
    user_id: str
    kind: LinkKind
    by_admin: bool
    expires_at: float


def get(tx: Tx, user_id: str) -> Password | None:
    row = tx.row("SELECT hash, changed_at FROM passwords WHERE user_id = ?", user_id)
    return Password(*row) if row else None


def put(tx: Tx, user_id: str, password: Password) -> None:
    """Any link that was waiting ends."""
    tx.upsert("passwords", {"user_id": user_id}, password._asdict())
    tx.execute("DELETE FROM password_links WHERE user_id = ?", user_id)


def put_link(tx: Tx, link: PasswordLink, token_hash: str) -> None:
    values = {"token_hash": token_hash, "kind": link.kind, "by_admin": int(link.by_admin)}
    tx.upsert("password_links", {"user_id": link.user_id}, values | {"expires_at": link.expires_at})


def link(tx: Tx, token_hash: str, now: float) -> PasswordLink | None:
    sql = "SELECT user_id, kind, by_admin, expires_at FROM password_links WHERE token_hash = ? AND expires_at > ?"
    row = tx.row(sql, token_hash, now)
    return PasswordLink(row[0], row[1], bool(row[2]), row[3]) if row else None


def standing(tx: Tx, tenant_id: str, now: float) -> dict[str, str]:
    """By user id: `password` for those who can sign in, and `invited` for those who have a link to do so."""
    invited = tx.column(
        "SELECT u.id FROM users u JOIN password_links l ON l.user_id = u.id WHERE u.tenant_id = ? AND l.expires_at > ?",
        tenant_id,
        now,
    )
    joined = tx.column("SELECT u.id FROM users u JOIN passwords p ON p.user_id = u.id WHERE u.tenant_id = ?", tenant_id)
    return dict.fromkeys(invited, "invited") | dict.fromkeys(joined, "password")
