import json
from collections.abc import Sequence

from memhold.storage.interface import Row, Tx, placeholders
from memhold.storage.records import Author, Proposal

_COLUMNS = (
    "id, namespace, action, target_id, target_revision, created_at, author, author_agent_id, author_user_id, fields"
)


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


def waiting(tx: Tx, among: Sequence[str], limit: int, above: int = 0) -> list[Proposal]:
    """Oldest first."""
    sql = f"SELECT {_COLUMNS} FROM proposals WHERE namespace IN ({placeholders(among)}) AND id > ? ORDER BY id LIMIT ?"
    return [_proposal(row) for row in tx.rows(sql, *among, above, limit)]


def by_author(tx: Tx, author: Author) -> list[Proposal]:
    sql = f"SELECT {_COLUMNS} FROM proposals WHERE coalesce(author_agent_id, author_user_id) = ? ORDER BY id"
    return [_proposal(row) for row in tx.rows(sql, author.agent_id or author.user_id)]


def delete(tx: Tx, proposal_id: int) -> None:
    tx.execute("DELETE FROM proposals WHERE id = ?", proposal_id)
