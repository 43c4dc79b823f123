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
    row = tx.row(f"SELECT {_COLUMNS} FROM proposals WHERE id = ?", proposal_id)
    return _proposal(row) if row else None


def namespaces(tx: Tx) -> list[str]:
    return tx.column("SELECT DISTINCT namespace FROM proposals ORDER BY 1")


def waiting(tx: Tx, author: Author | None = None) -> list[Waiting]:
    """Everyone's, or one author's. Oldest first."""
    sql = "SELECT id, namespace, created_at, author, author_agent_id, author_user_id FROM proposals"
    if author:
        rows = tx.rows(f"{sql} WHERE {_AUTHOR} = ? ORDER BY id", author.agent_id or author.user_id)
    else:
        rows = tx.rows(f"{sql} ORDER BY id")
    return [Waiting(row[0], row[1], row[2], Author(*row[3:])) for row in rows]


def delete(tx: Tx, proposal_id: int) -> bool:
    return tx.execute("DELETE FROM proposals WHERE id = ?", proposal_id) > 0
