"""Registered clients, copies of clients' metadata documents, and the assertions that clients have spent."""

import json
from typing import Any, NamedTuple

from memhold.storage.interface import Tx


class StoredClient(NamedTuple):
    id: str
    metadata: dict[str, Any]
    secret_hash: str | None
    stored_at: float


def get(tx: Tx, client_id: str, now: float) -> StoredClient | None:
    sql = "SELECT metadata, secret_hash, stored_at FROM oauth_clients WHERE id = ? AND kept_until > ?"
    row = tx.row(sql, client_id, now)
    return StoredClient(client_id, json.loads(row[0]), row[1], row[2]) if row else None


def put(tx: Tx, client: StoredClient, kept_until: float, most_unused: int) -> None:
    """Expired clients go, and so do the oldest of those that nobody has approved, beyond `most_unused`."""
    tx.execute("DELETE FROM oauth_clients WHERE kept_until <= ?", client.stored_at)
    values = {"metadata": json.dumps(client.metadata), "secret_hash": client.secret_hash, "stored_at": client.stored_at}
    if tx.update("oauth_clients", {"id": client.id}, values):
        return
    excess = int(tx.value("SELECT count(*) FROM oauth_clients WHERE used = 0")) + 1 - most_unused
    for old in tx.column("SELECT id FROM oauth_clients WHERE used = 0 ORDER BY stored_at LIMIT ?", max(excess, 0)):
        delete(tx, old)
    tx.insert("oauth_clients", {"id": client.id, **values, "used": 0, "kept_until": kept_until})


def set_metadata(tx: Tx, client_id: str, metadata: dict[str, Any]) -> None:
    tx.update("oauth_clients", {"id": client_id}, {"metadata": json.dumps(metadata)})


def keep(tx: Tx, client_id: str, until: float) -> None:
    sql = "UPDATE oauth_clients SET used = 1, kept_until = CASE WHEN kept_until < ? THEN ? ELSE kept_until END"
    tx.execute(f"{sql} WHERE id = ?", until, until, client_id)


def delete(tx: Tx, client_id: str) -> None:
    tx.execute("DELETE FROM oauth_clients WHERE id = ?", client_id)


def spend_assertion(tx: Tx, id_hash: str, expires_at: float, now: float) -> bool:
    """False if it was spent before."""
    if tx.row("SELECT 1 FROM oauth_assertions WHERE id_hash = ?", id_hash):
        return False
    tx.execute("DELETE FROM oauth_assertions WHERE expires_at <= ?", now)
    tx.insert("oauth_assertions", {"id_hash": id_hash, "expires_at": expires_at})
    return True
