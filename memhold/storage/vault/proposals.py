"""Changes that wait for review."""

import json
from typing import NamedTuple

from memhold.storage.interface import Row, Tx, placeholders
from memhold.storage.records import Author, Proposal

_COLUMNS = (
    "id, namespace, action, target_id, target_revision, created_at, author, author_agent_id, author_user_id, fields"
)
_AUTHOR = "coalesce(author_agent_id, author_user_id)"


class Waiting(NamedTuple):
    """A proposal without its text."""

    id: int
    namespace: str
    created_at: float
    author: Author


def _proposal(row: Row) -> Proposal:
    return Proposal(row[0], row[1], row[2], row[3], row[4], row[5], Author(*row[6:9]), json.loads(row[9]))


def insert(tx: Tx, proposal: Proposal) -> None:
    author = proposal.author
    values = (
        *(proposal.id, proposal.namespace, proposal.action, proposal.target_id, proposal.target_revision),
        *(proposal.created_at, author.name, author.agent_id, author.user_id),
        json.dumps(proposal.fields, ensure_ascii=False),
    )
    tx.execute(f"INSERT INTO proposals ({_COLUMNS}) VALUES ({placeholders(values)})", *values)


def get(tx: Tx, proposal_id: int) -> Proposal | None:
    row = tx.row(f"SELECT {_COLUMNS} FROM proposals WHERE id = ? AND rejected_in IS NULL", proposal_id)
    return _proposal(row) if row else None


def namespaces(tx: Tx) -> list[str]:
    return tx.column("SELECT DISTINCT namespace FROM proposals ORDER BY 1")


def waiting(tx: Tx, author: Author | None = None) -> list[Waiting]:
    """Everyone's, or one author's. Oldest first."""
    sql = "SELECT id, namespace, created_at, author, author_agent_id, author_user_id FROM proposals"
    sql += " WHERE rejected_in IS NULL"
    if author:
        rows = tx.rows(f"{sql} AND {_AUTHOR} = ? ORDER BY id", author.agent_id or author.user_id)
    else:
        rows = tx.rows(f"{sql} ORDER BY id")
    return [Waiting(row[0], row[1], row[2], Author(*row[3:])) for row in rows]


def ids_in(tx: Tx, namespace: str) -> list[int]:
    """Also those that are set aside."""
    return tx.column("SELECT id FROM proposals WHERE namespace = ? ORDER BY id", namespace)


def conflicts(tx: Tx, proposal_id: int) -> list[int] | None:
    """The memories that its author was told it contradicts. None if it was never compared."""
    told: list[int] | None = json.loads(tx.value("SELECT conflicts FROM proposals WHERE id = ?", proposal_id) or "null")
    return told


def set_conflicts(tx: Tx, proposal_id: int, memory_ids: list[int]) -> None:
    tx.update("proposals", {"id": proposal_id}, {"conflicts": json.dumps(memory_ids)})


def set_aside(tx: Tx, proposal_id: int, batch: str, now: float) -> bool:
    """Rejects it so that an undo of `batch` can put it back. Returns whether it was waiting."""
    sql = "UPDATE proposals SET rejected_in = ?, rejected_at = ? WHERE id = ? AND rejected_in IS NULL"
    return tx.execute(sql, batch, now, proposal_id) > 0


def set_aside_in(tx: Tx, batch: str) -> list[Waiting]:
    sql = "SELECT id, namespace, created_at, author, author_agent_id, author_user_id FROM proposals"
    rows = tx.rows(f"{sql} WHERE rejected_in = ? ORDER BY id", batch)
    return [Waiting(row[0], row[1], row[2], Author(*row[3:])) for row in rows]


def put_back(tx: Tx, proposal_id: int) -> bool:
    sql = "UPDATE proposals SET rejected_in = NULL, rejected_at = NULL WHERE id = ? AND rejected_in IS NOT NULL"
    return tx.execute(sql, proposal_id) > 0


def set_aside_before(tx: Tx, moment: float) -> list[int]:
    return tx.column("SELECT id FROM proposals WHERE rejected_at < ?", moment)


def delete(tx: Tx, proposal_id: int) -> bool:
    return tx.execute("DELETE FROM proposals WHERE id = ?", proposal_id) > 0
