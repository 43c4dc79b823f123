import json
from dataclasses import asdict

from memhold.storage.interface import Row, Tx
from memhold.storage.records import Policy, Quota, Tenant

_SELECT = "SELECT id, name, created_at, suspended, policy, quota FROM tenants"


def _tenant(row: Row) -> Tenant:
    policy = json.loads(row[4])
    policy |= {name: tuple(value) for name, value in policy.items() if isinstance(value, list)}
    return Tenant(row[0], row[1], row[2], bool(row[3]), Policy(**policy), Quota(**json.loads(row[5])))


def get(tx: Tx, tenant_id: str) -> Tenant | None:
    row = tx.row(f"{_SELECT} WHERE id = ?", tenant_id)
    return _tenant(row) if row else None


def named(tx: Tx, name: str) -> Tenant | None:
    row = tx.row(f"{_SELECT} WHERE name = ?", name)
    return _tenant(row) if row else None


def only(tx: Tx) -> Tenant | None:
    """The tenant, if there is exactly one."""
    rows = tx.rows(f"{_SELECT} LIMIT 2")
    return _tenant(rows[0]) if len(rows) == 1 else None


def every(tx: Tx) -> list[Tenant]:
    return [_tenant(row) for row in tx.rows(f"{_SELECT} ORDER BY name")]


def ids(tx: Tx) -> list[str]:
    return tx.column("SELECT id FROM tenants")


def put(tx: Tx, tenant: Tenant) -> None:
    values = {
        "name": tenant.name,
        "created_at": tenant.created_at,
        "suspended": int(tenant.suspended),
        "policy": json.dumps(asdict(tenant.policy)),
        "quota": json.dumps(asdict(tenant.quota)),
    }
    tx.upsert("tenants", {"id": tenant.id}, values)


def delete(tx: Tx, tenant_id: str) -> None:
    tx.execute("DELETE FROM tenants WHERE id = ?", tenant_id)
