-- Kept here, so that finding out what is due opens no vault.
CREATE TABLE upkeep_runs (
    tenant_id TEXT PRIMARY KEY REFERENCES tenants (id) ON DELETE CASCADE,
    finished_at REAL NOT NULL
);
