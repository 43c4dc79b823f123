"""When each tenant's scheduled upkeep last finished."""

from memhold.storage.interface import Tx


def last_run(tx: Tx, tenant_id: str) -> float | None:
    moment: float | None = tx.value("SELECT finished_at FROM upkeep_runs WHERE tenant_id = ?", tenant_id)
    return moment


def due(tx: Tx, now: float, interval: float) -> dict[str, str | None]:
    """With their last fingerprints, the active tenants whose last run, or else whose creation, is that far from now.

    The longest waiting come first. A run that lies ahead was recorded by a clock that has since been set back.
    """
    rows = tx.rows(
        "SELECT t.id, r.fingerprint FROM tenants t LEFT JOIN upkeep_runs r ON r.tenant_id = t.id "
        "WHERE t.suspended = 0 AND abs(coalesce(r.finished_at, t.created_at) - ?) >= ? "
        "ORDER BY coalesce(r.finished_at, t.created_at), t.id",
        now,
        interval,
    )
    return dict(rows)


def record_run(tx: Tx, tenant_id: str, now: float, fingerprint: str | None = None) -> None:
    if tx.row("SELECT 1 FROM tenants WHERE id = ?", tenant_id):
        tx.upsert("upkeep_runs", {"tenant_id": tenant_id}, {"finished_at": now, "fingerprint": fingerprint})
