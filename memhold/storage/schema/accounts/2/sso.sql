-- `admin` or `scim`; NULL for someone who is not suspended.
ALTER TABLE users ADD COLUMN suspended_by TEXT;

-- When the company's provider vouched for the person; NULL for a session that began with a password.
ALTER TABLE browser_sessions ADD COLUMN company_sign_in_at REAL;

-- A tenant's OpenID Connect provider. `required_at` is NULL while passwords still work.
CREATE TABLE sso_providers (
    tenant_id TEXT PRIMARY KEY REFERENCES tenants (id) ON DELETE CASCADE,
    issuer TEXT NOT NULL,
    client_id TEXT NOT NULL,
    sealed_secret TEXT NOT NULL,
    options TEXT NOT NULL,
    required_at REAL,
    max_age REAL,
    tested_at REAL
);
CREATE INDEX sso_providers_by_issuer ON sso_providers (issuer);

-- Who a person is at a provider. `email` is the last verified address, and `directory_id` Entra's object id.
CREATE TABLE sso_identities (
    user_id TEXT PRIMARY KEY REFERENCES users (id) ON DELETE CASCADE,
    tenant_id TEXT NOT NULL,
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    email TEXT,
    directory_id TEXT,
    signed_in_at REAL,
    UNIQUE (tenant_id, issuer, subject)
);
CREATE INDEX sso_identities_by_email ON sso_identities (tenant_id, email);
CREATE INDEX sso_identities_by_directory_id ON sso_identities (tenant_id, directory_id);

-- Sign-ins that have gone to a provider and not yet come back.
CREATE TABLE sso_flows (
    state_hash TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL,
    sealed_flow TEXT NOT NULL,
    expires_at REAL NOT NULL
);
CREATE INDEX sso_flows_by_expiry ON sso_flows (expires_at);

-- The last copy of an issuer's public keys. `missed_at` is when a fetch last failed to bring the key that was wanted.
CREATE TABLE issuer_keys (
    issuer TEXT PRIMARY KEY,
    key_set TEXT NOT NULL,
    fetched_at REAL NOT NULL,
    missed_at REAL NOT NULL
);

-- Identity tokens of a CI system that may act as a bot.
CREATE TABLE ci_trusts (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    agent_id TEXT NOT NULL REFERENCES agents (id) ON DELETE CASCADE,
    issuer TEXT NOT NULL,
    audience TEXT NOT NULL,
    claims TEXT NOT NULL,
    read_only INTEGER NOT NULL,
    created_at REAL NOT NULL
);
CREATE INDEX ci_trusts_by_issuer ON ci_trusts (issuer, audience);
CREATE INDEX ci_trusts_by_tenant ON ci_trusts (tenant_id);

-- The one credential that all assertions for a CI trust, or for a person and a client, share.
CREATE TABLE assertion_grants (
    holder TEXT PRIMARY KEY,
    credential_id TEXT NOT NULL REFERENCES credentials (id) ON DELETE CASCADE
);

CREATE TABLE scim_tokens (
    tenant_id TEXT PRIMARY KEY REFERENCES tenants (id) ON DELETE CASCADE,
    token_hash TEXT NOT NULL UNIQUE,
    created_at REAL NOT NULL,
    last_used_at REAL
);

-- `document` is the resource as the provider sent it. A deleted one keeps only what recognises the same person again.
CREATE TABLE scim_users (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL,
    user_id TEXT NOT NULL UNIQUE REFERENCES users (id) ON DELETE CASCADE,
    user_name TEXT NOT NULL,
    email TEXT,
    external_id TEXT,
    active INTEGER NOT NULL,
    deleted INTEGER NOT NULL,
    document TEXT NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL
);
CREATE INDEX scim_users_by_name ON scim_users (tenant_id, user_name);
CREATE INDEX scim_users_by_email ON scim_users (tenant_id, email);
CREATE INDEX scim_users_by_external_id ON scim_users (tenant_id, external_id);

-- `adopted` marks a group that an admin had made before the provider took it up.
CREATE TABLE scim_groups (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL,
    group_id TEXT NOT NULL UNIQUE REFERENCES member_groups (id) ON DELETE CASCADE,
    display_name TEXT NOT NULL,
    external_id TEXT,
    adopted INTEGER NOT NULL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL
);
CREATE INDEX scim_groups_by_tenant ON scim_groups (tenant_id);
