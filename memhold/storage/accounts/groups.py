from memhold.storage.interface import Tx
from memhold.storage.records import new_id


def id_of(tx: Tx, tenant_id: str, name: str) -> str | None:
    group_id: str | None = tx.value("SELECT id FROM member_groups WHERE tenant_id = ? AND name = ?", tenant_id, name)
    return group_id


def name_of(tx: Tx, group_id: str) -> str:
    return str(tx.value("SELECT name FROM member_groups WHERE id = ?", group_id))


def of_member(tx: Tx, member_id: str) -> list[str]:
    """Names of the groups that a user or an agent is in."""
    return tx.column(
        "SELECT g.name FROM memberships m JOIN member_groups g ON g.id = m.group_id WHERE m.member_id = ?", member_id
    )


def of_tenant(tx: Tx, tenant_id: str) -> dict[str, list[str]]:
    """Each group's members, as `user:NAME` and `agent:NAME`."""
    members: dict[str, list[str]] = {}
    for group, user, agent in tx.rows(
        "SELECT g.name, u.name, a.name FROM member_groups g LEFT JOIN memberships m ON m.group_id = g.id "
        "LEFT JOIN users u ON u.id = m.member_id LEFT JOIN agents a ON a.id = m.member_id WHERE g.tenant_id = ?",
        tenant_id,
    ):
        members.setdefault(group, [])
        if user or agent:
            members[group].append(f"user:{user}" if user else f"agent:{agent}")
    return {group: sorted(members[group]) for group in sorted(members)}


def insert(tx: Tx, tenant_id: str, name: str) -> str:
    group_id = new_id("g")
    tx.insert("member_groups", {"id": group_id, "tenant_id": tenant_id, "name": name})
    return group_id


def delete(tx: Tx, group_id: str) -> None:
    tx.execute("DELETE FROM member_groups WHERE id = ?", group_id)


def add(tx: Tx, group_id: str, member_id: str) -> None:
    tx.upsert("memberships", {"member_id": member_id, "group_id": group_id}, {})


def remove(tx: Tx, group_id: str, member_id: str) -> bool:
    return tx.execute("DELETE FROM memberships WHERE group_id = ? AND member_id = ?", group_id, member_id) > 0
