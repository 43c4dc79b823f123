from memhold.storage.interface import Tx
from memhold.storage.records import Grant


def of_tenant(tx: Tx, tenant_id: str) -> list[Grant]:
    rows = tx.rows("SELECT subject, namespace, level FROM grants WHERE tenant_id = ? ORDER BY 1, 2", tenant_id)
    return [Grant(*row) for row in rows]


def put(tx: Tx, tenant_id: str, grant: Grant) -> None:
    key = {"tenant_id": tenant_id, "subject": grant.subject, "namespace": grant.namespace}
    tx.upsert("grants", key, {"level": grant.level})


def delete(tx: Tx, tenant_id: str, subject: str, namespace: str) -> bool:
    sql = "DELETE FROM grants WHERE tenant_id = ? AND subject = ? AND namespace = ?"
    return tx.execute(sql, tenant_id, subject, namespace) > 0


def delete_to(tx: Tx, tenant_id: str, subject: str) -> None:
    tx.execute("DELETE FROM grants WHERE tenant_id = ? AND subject = ?", tenant_id, subject)


def delete_on(tx: Tx, tenant_id: str, namespace: str) -> None:
    """Grants on this namespace and on those below it."""
    sql = "DELETE FROM grants WHERE tenant_id = ? AND (namespace = ? OR substr(namespace, 1, ?) = ?)"
    tx.execute(sql, tenant_id, namespace, len(namespace) + 1, f"{namespace}/")
