"""Provisioning tokens, and the users and groups that a provider has provisioned."""

from typing import NamedTuple

from memhold.storage.interface import Tx


class ScimToken(NamedTuple):
    tenant_id: str
    token_hash: str
    created_at: float
    last_used_at: float | None = None


class ScimUser(NamedTuple):
    """`user_name` and `email` are in lower case. `id` stays the same if the record moves to another account."""

    id: str
    tenant_id: str
    user_id: str
    user_name: str
    email: str | None
    external_id: str | None
    active: int
    deleted: int
    document: str
    created_at: float
    updated_at: float


class ScimGroup(NamedTuple):
    id: str
    tenant_id: str
    group_id: str
    display_name: str
    external_id: str | None
    adopted: int
    created_at: float
    updated_at: float


_TOKENS = f"SELECT {','.join(ScimToken._fields)} FROM scim_tokens"
_USERS = f"SELECT {','.join(ScimUser._fields)} FROM scim_users"
_GROUPS = f"SELECT {','.join(ScimGroup._fields)} FROM scim_groups"


def token_of(tx: Tx, tenant_id: str) -> ScimToken | None:
    row = tx.row(f"{_TOKENS} WHERE tenant_id = ?", tenant_id)
    return ScimToken(*row) if row else None


def token_with(tx: Tx, token_hash: str) -> ScimToken | None:
    row = tx.row(f"{_TOKENS} WHERE token_hash = ?", token_hash)
    return ScimToken(*row) if row else None


def put_token(tx: Tx, token: ScimToken) -> None:
    values = token._asdict()
    tx.upsert("scim_tokens", {"tenant_id": values.pop("tenant_id")}, values)


def note_use(tx: Tx, token_hash: str, now: float) -> None:
    tx.update("scim_tokens", {"token_hash": token_hash}, {"last_used_at": now})


def delete_token(tx: Tx, tenant_id: str) -> bool:
    return tx.execute("DELETE FROM scim_tokens WHERE tenant_id = ?", tenant_id) > 0


def record_of(tx: Tx, user_id: str) -> ScimUser | None:
    """Also one that was deleted."""
    row = tx.row(f"{_USERS} WHERE user_id = ?", user_id)
    return ScimUser(*row) if row else None


def users_with(tx: Tx, tenant_id: str, column: str, value: str, *, deleted: bool = False) -> list[ScimUser]:
    sql = f"{_USERS} WHERE tenant_id = ? AND {column} = ? AND deleted = ? ORDER BY created_at, id"
    return [ScimUser(*row) for row in tx.rows(sql, tenant_id, value, int(deleted))]


def users_page(tx: Tx, tenant_id: str, skip: int, count: int) -> list[ScimUser]:
    sql = f"{_USERS} WHERE tenant_id = ? AND deleted = 0 ORDER BY created_at, id LIMIT ? OFFSET ?"
    return [ScimUser(*row) for row in tx.rows(sql, tenant_id, count, skip)]


def user_ids(tx: Tx, tenant_id: str) -> list[str]:
    return tx.column("SELECT user_id FROM scim_users WHERE tenant_id = ? AND deleted = 0", tenant_id)


def accounts(tx: Tx, tenant_id: str) -> dict[str, str]:
    """Each provisioned person's SCIM id, to their user id."""
    rows = tx.rows("SELECT id, user_id FROM scim_users WHERE tenant_id = ? AND deleted = 0", tenant_id)
    return {row[0]: row[1] for row in rows}


def count_users(tx: Tx, tenant_id: str) -> int:
    return int(tx.value("SELECT count(*) FROM scim_users WHERE tenant_id = ? AND deleted = 0", tenant_id))


def put_user(tx: Tx, record: ScimUser) -> None:
    """An account has one record, so this replaces any other."""
    tx.execute("DELETE FROM scim_users WHERE user_id = ? OR id = ?", record.user_id, record.id)
    tx.insert("scim_users", record._asdict())


def group(tx: Tx, tenant_id: str, scim_id: str) -> ScimGroup | None:
    row = tx.row(f"{_GROUPS} WHERE tenant_id = ? AND id = ?", tenant_id, scim_id)
    return ScimGroup(*row) if row else None


def groups_of_tenant(tx: Tx, tenant_id: str) -> list[ScimGroup]:
    return [ScimGroup(*row) for row in tx.rows(f"{_GROUPS} WHERE tenant_id = ? ORDER BY created_at, id", tenant_id)]


def groups_of_user(tx: Tx, user_id: str) -> list[ScimGroup]:
    sql = f"{_GROUPS} WHERE group_id IN (SELECT group_id FROM memberships WHERE member_id = ?) ORDER BY created_at, id"
    return [ScimGroup(*row) for row in tx.rows(sql, user_id)]


def members(tx: Tx, group_id: str) -> dict[str, str]:
    """The group's provisioned members: each one's SCIM id, to their user id."""
    sql = (
        "SELECT s.id, s.user_id FROM memberships m JOIN scim_users s ON s.user_id = m.member_id "
        "WHERE m.group_id = ? AND s.deleted = 0 ORDER BY s.created_at, s.id"
    )
    return {row[0]: row[1] for row in tx.rows(sql, group_id)}


def put_group(tx: Tx, record: ScimGroup) -> None:
    values = record._asdict()
    tx.upsert("scim_groups", {"id": values.pop("id")}, values)


def delete_group(tx: Tx, scim_id: str) -> None:
    tx.execute("DELETE FROM scim_groups WHERE id = ?", scim_id)
