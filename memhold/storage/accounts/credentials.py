import json
from dataclasses import asdict

from memhold.storage.interface import Row, Tx
from memhold.storage.records import Credential

_SELECT = (
    "SELECT id, tenant_id, agent_id, kind, label, read_only, manage, namespaces, "
    "created_at, expires_at, last_used_at, revoked_at FROM credentials"
)


def _credential(row: Row) -> Credential:
    namespaces = None if row[7] is None else tuple(json.loads(row[7]))
    return Credential(row[0], row[1], row[2], row[3], row[4], bool(row[5]), bool(row[6]), namespaces, *row[8:])


def get(tx: Tx, credential_id: str) -> Credential | None:
    row = tx.row(f"{_SELECT} WHERE id = ?", credential_id)
    return _credential(row) if row else None


def with_secret(tx: Tx, secret_hash: str) -> Credential | None:
    row = tx.row(f"{_SELECT} WHERE secret_hash = ?", secret_hash)
    return _credential(row) if row else None


def of_tenant(tx: Tx, tenant_id: str) -> list[Credential]:
    return [_credential(row) for row in tx.rows(f"{_SELECT} WHERE tenant_id = ? ORDER BY created_at, id", tenant_id)]


def insert(tx: Tx, credential: Credential, secret_hash: str | None = None) -> None:
    values = asdict(credential) | {
        "read_only": int(credential.read_only),
        "manage": int(credential.manage),
        "namespaces": None if credential.namespaces is None else json.dumps(credential.namespaces),
        "secret_hash": secret_hash,
    }
    tx.insert("credentials", values)


def revoke(tx: Tx, credential_id: str, now: float) -> None:
    tx.execute("UPDATE credentials SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", now, credential_id)


def note_use(tx: Tx, credential_id: str, now: float) -> None:
    tx.update("credentials", {"id": credential_id}, {"last_used_at": now})
