"""When each tenant's scheduled upkeep last finished."""

from memhold.storage.interface import Tx


def last_run(tx: Tx, tenant_id: str) -> float | None:
    moment: float | None = tx.value("SELECT finished_at FROM upkeep_runs WHERE tenant_id = ?", tenant_id)
    return moment


def due(tx: Tx, now: float, interval: float) -> list[str]:
    """The active tenants whose last run, or else whose creation, is that far from now. Longest waiting first.

    One that lies ahead was recorded by a clock that has since been set back.
    """
    return tx.column(
        "SELECT t.id FROM tenants t LEFT JOIN upkeep_runs r ON r.tenant_id = t.id "
        "WHERE t.suspended = 0 AND abs(coalesce(r.finished_at, t.created_at) - ?) >= ? "
        "ORDER BY coalesce(r.finished_at, t.created_at), t.id",
        now,
        interval,
    )


def record_run(tx: Tx, tenant_id: str, now: float) -> None:
    if tx.row("SELECT 1 FROM tenants WHERE id = ?", tenant_id):
        tx.upsert("upkeep_runs", {"tenant_id": tenant_id}, {"finished_at": now})
