"""What signed assertions are checked against: CI trusts and issuers' keys. Also the credentials that they lead to."""

import json
from typing import Any, NamedTuple

from memhold.storage.interface import Row, Tx


class CiTrust(NamedTuple):
    id: str
    tenant_id: str
    agent_id: str
    issuer: str
    audience: str
    claims: dict[str, str]
    read_only: bool
    created_at: float


class IssuerKeys(NamedTuple):
    keys: list[dict[str, Any]]
    fetched_at: float
    missed_at: float


_SELECT = f"SELECT {','.join(CiTrust._fields)} FROM ci_trusts"


def _trust(row: Row) -> CiTrust:
    return CiTrust(row[0], row[1], row[2], row[3], row[4], json.loads(row[5]), bool(row[6]), row[7])


def of_tenant(tx: Tx, tenant_id: str) -> list[CiTrust]:
    return [_trust(row) for row in tx.rows(f"{_SELECT} WHERE tenant_id = ? ORDER BY created_at, id", tenant_id)]


def for_audience(tx: Tx, issuer: str, audience: str) -> list[CiTrust]:
    sql = f"{_SELECT} WHERE issuer = ? AND audience = ? ORDER BY created_at, id"
    return [_trust(row) for row in tx.rows(sql, issuer, audience)]


def insert(tx: Tx, trust: CiTrust) -> None:
    tx.insert("ci_trusts", trust._asdict() | {"claims": json.dumps(trust.claims), "read_only": int(trust.read_only)})


def delete(tx: Tx, trust_id: str) -> None:
    tx.execute("DELETE FROM ci_trusts WHERE id = ?", trust_id)


def tenants_with_an_issuer(tx: Tx) -> list[str]:
    """Ids of the tenants that have a provider or a CI trust."""
    return sorted(tx.column("SELECT tenant_id FROM sso_providers UNION SELECT tenant_id FROM ci_trusts"))


def keys_of(tx: Tx, issuer: str) -> IssuerKeys:
    row = tx.row("SELECT key_set, fetched_at, missed_at FROM issuer_keys WHERE issuer = ?", issuer)
    return IssuerKeys(json.loads(row[0]), row[1], row[2]) if row else IssuerKeys([], 0, 0)


def put_keys(tx: Tx, issuer: str, copy: IssuerKeys) -> None:
    """The keys of issuers that no tenant trusts any more go."""
    values = {"key_set": json.dumps(copy.keys), "fetched_at": copy.fetched_at, "missed_at": copy.missed_at}
    tx.upsert("issuer_keys", {"issuer": issuer}, values)
    trusted = "SELECT issuer FROM sso_providers UNION SELECT issuer FROM ci_trusts"
    tx.execute(f"DELETE FROM issuer_keys WHERE issuer NOT IN ({trusted})")


def credential_of(tx: Tx, holder: str) -> str | None:
    credential_id: str | None = tx.value("SELECT credential_id FROM assertion_grants WHERE holder = ?", holder)
    return credential_id


def put_credential(tx: Tx, holder: str, credential_id: str, expires_at: float) -> None:
    tx.upsert("assertion_grants", {"holder": holder}, {"credential_id": credential_id})
    tx.update("credentials", {"id": credential_id}, {"expires_at": expires_at})
