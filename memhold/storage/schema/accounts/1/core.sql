CREATE TABLE tenants (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    created_at REAL NOT NULL,
    suspended INTEGER NOT NULL,
    policy TEXT NOT NULL,
    quota TEXT NOT NULL
);

CREATE TABLE users (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    created_at REAL NOT NULL,
    UNIQUE (tenant_id, name)
);

CREATE TABLE agents (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    user_id TEXT REFERENCES users (id) ON DELETE CASCADE,
    created_at REAL NOT NULL,
    UNIQUE (tenant_id, name)
);
CREATE INDEX agents_by_user ON agents (user_id);

-- So that a removed bot's namespace stays within its tenant's reach.
CREATE TABLE removed_bots (
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    PRIMARY KEY (tenant_id, name)
);

CREATE TABLE member_groups (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    UNIQUE (tenant_id, name)
);

-- A member is a user or an agent.
CREATE TABLE memberships (
    member_id TEXT NOT NULL,
    group_id TEXT NOT NULL REFERENCES member_groups (id) ON DELETE CASCADE,
    PRIMARY KEY (member_id, group_id)
);
CREATE INDEX memberships_by_group ON memberships (group_id);

CREATE TABLE grants (
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    subject TEXT NOT NULL,
    namespace TEXT NOT NULL,
    level TEXT NOT NULL,
    PRIMARY KEY (tenant_id, subject, namespace)
);

-- Bearer keys and OAuth grants. Only keys have a secret.
CREATE TABLE credentials (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    agent_id TEXT NOT NULL REFERENCES agents (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    read_only INTEGER NOT NULL,
    manage INTEGER NOT NULL,
    namespaces TEXT,
    created_at REAL NOT NULL,
    expires_at REAL,
    last_used_at REAL,
    revoked_at REAL,
    secret_hash TEXT UNIQUE
);
CREATE INDEX credentials_by_agent ON credentials (agent_id);
CREATE INDEX credentials_by_tenant ON credentials (tenant_id);

-- Kept apart from the vaults, so that no restore of a vault brings an erased memory back.
CREATE TABLE erased_memories (
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    memory_id INTEGER NOT NULL,
    PRIMARY KEY (tenant_id, memory_id)
);

-- A hash chain: see storage/audit.py.
CREATE TABLE audit (
    number INTEGER PRIMARY KEY,
    at REAL NOT NULL,
    tenant_id TEXT,
    actor TEXT NOT NULL,
    agent_id TEXT,
    user_id TEXT,
    credential_id TEXT,
    action TEXT NOT NULL,
    target TEXT NOT NULL,
    namespace TEXT,
    detail TEXT NOT NULL,
    hash TEXT NOT NULL
);

CREATE TABLE audit_head (
    id INTEGER PRIMARY KEY,
    number INTEGER NOT NULL,
    hash TEXT NOT NULL
);
CREATE INDEX audit_by_tenant ON audit (tenant_id, at);
