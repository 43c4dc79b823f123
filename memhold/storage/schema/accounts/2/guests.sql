-- 1 for a bot to which the grants to everyone give `read` at most.
ALTER TABLE agents ADD COLUMN narrow INTEGER NOT NULL DEFAULT 0;

-- The company accounts of guests who were removed or unlinked, so that signing in again does not make them members.
CREATE TABLE former_guests (
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    PRIMARY KEY (tenant_id, issuer, subject)
);
