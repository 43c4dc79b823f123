from dataclasses import asdict

from memhold.storage.interface import Row, Tx
from memhold.storage.records import Agent

_SELECT = "SELECT id, tenant_id, name, user_id, created_at, narrow FROM agents"


def _agent(row: Row) -> Agent:
    return Agent(row[0], row[1], row[2], row[3], row[4], bool(row[5]))


def get(tx: Tx, agent_id: str) -> Agent | None:
    row = tx.row(f"{_SELECT} WHERE id = ?", agent_id)
    return _agent(row) if row else None


def named(tx: Tx, tenant_id: str, name: str) -> Agent | None:
    row = tx.row(f"{_SELECT} WHERE tenant_id = ? AND name = ?", tenant_id, name)
    return _agent(row) if row else None


def of_tenant(tx: Tx, tenant_id: str) -> list[Agent]:
    return [_agent(row) for row in tx.rows(f"{_SELECT} WHERE tenant_id = ? ORDER BY name", tenant_id)]


def of_user(tx: Tx, user_id: str) -> list[Agent]:
    return [_agent(row) for row in tx.rows(f"{_SELECT} WHERE user_id = ? ORDER BY name", user_id)]


def bot_names(tx: Tx, tenant_id: str) -> list[str]:
    """Agents with no user, present or removed. Their namespaces are the only ones under `agents/` not private."""
    return tx.column(
        "SELECT name FROM agents WHERE tenant_id = ? AND user_id IS NULL "
        "UNION ALL SELECT name FROM removed_bots WHERE tenant_id = ?",
        tenant_id,
        tenant_id,
    )


def insert(tx: Tx, agent: Agent) -> None:
    tx.execute("DELETE FROM removed_bots WHERE tenant_id = ? AND name = ?", agent.tenant_id, agent.name)
    tx.insert("agents", asdict(agent) | {"narrow": int(agent.narrow)})


def delete(tx: Tx, agent: Agent) -> None:
    """Its credentials go with it."""
    tx.execute("DELETE FROM memberships WHERE member_id = ?", agent.id)
    tx.execute("DELETE FROM agents WHERE id = ?", agent.id)
    if agent.user_id is None:
        tx.insert("removed_bots", {"tenant_id": agent.tenant_id, "name": agent.name})
