from dataclasses import asdict

from memhold.storage.interface import Tx
from memhold.storage.records import Role, User

_SELECT = "SELECT id, tenant_id, name, role, created_at, suspended_by FROM users"


def get(tx: Tx, user_id: str) -> User | None:
    row = tx.row(f"{_SELECT} WHERE id = ?", user_id)
    return User(*row) if row else None


def named(tx: Tx, tenant_id: str, name: str) -> User | None:
    row = tx.row(f"{_SELECT} WHERE tenant_id = ? AND name = ?", tenant_id, name)
    return User(*row) if row else None


def of_tenant(tx: Tx, tenant_id: str) -> list[User]:
    return [User(*row) for row in tx.rows(f"{_SELECT} WHERE tenant_id = ? ORDER BY name", tenant_id)]


def insert(tx: Tx, user: User) -> None:
    tx.insert("users", asdict(user))


def set_role(tx: Tx, user_id: str, role: Role) -> None:
    tx.update("users", {"id": user_id}, {"role": role})


def set_suspended_by(tx: Tx, user_id: str, by: str | None) -> None:
    tx.update("users", {"id": user_id}, {"suspended_by": by})


def delete(tx: Tx, user_id: str) -> None:
    """Their agents, credentials and sessions go with them."""
    tx.execute("DELETE FROM memberships WHERE member_id = ?", user_id)
    tx.execute("DELETE FROM users WHERE id = ?", user_id)
