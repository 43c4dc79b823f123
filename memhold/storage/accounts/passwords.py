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
    inviter_id: str | None  # the admin who made it, unless its own person or the operator did
    expires_at: float


def get(tx: Tx, user_id: str) -> Password | None:
    row = tx.row("SELECT hash, changed_at FROM passwords WHERE user_id = ?", user_id)
    return Password(*row) if row else None


def put(tx: Tx, user_id: str, password: Password) -> None:
    """Any link that was waiting ends."""
    tx.upsert("passwords", {"user_id": user_id}, password._asdict())
    end_link(tx, user_id)


def delete(tx: Tx, user_id: str) -> None:
    tx.execute("DELETE FROM passwords WHERE user_id = ?", user_id)


def end_link(tx: Tx, user_id: str) -> None:
    tx.execute("DELETE FROM password_links WHERE user_id = ?", user_id)


def put_link(tx: Tx, link: PasswordLink, token_hash: str) -> None:
    values = {"token_hash": token_hash, "kind": link.kind, "inviter_id": link.inviter_id}
    tx.upsert("password_links", {"user_id": link.user_id}, values | {"expires_at": link.expires_at})


def link(tx: Tx, token_hash: str, now: float) -> PasswordLink | None:
    sql = "SELECT user_id, kind, inviter_id, expires_at FROM password_links WHERE token_hash = ? AND expires_at > ?"
    row = tx.row(sql, token_hash, now)
    return PasswordLink(*row) if row else None


def end_invitations_by(tx: Tx, inviter_id: str) -> None:
    tx.execute("DELETE FROM password_links WHERE inviter_id = ?", inviter_id)


def standing(tx: Tx, tenant_id: str, now: float) -> dict[str, Literal["password", "invited"]]:
    """By user id: `password` for those who can sign in, and `invited` for those who have a link to do so."""
    invited = tx.column(
        "SELECT u.id FROM users u JOIN password_links l ON l.user_id = u.id WHERE u.tenant_id = ? AND l.expires_at > ?",
        tenant_id,
        now,
    )
    joined = tx.column("SELECT u.id FROM users u JOIN passwords p ON p.user_id = u.id WHERE u.tenant_id = ?", tenant_id)
    with_password = set(joined)
    return {user_id: "password" if user_id in with_password else "invited" for user_id in (*invited, *joined)}
