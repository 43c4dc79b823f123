-- Registered clients, and the last good copy of each client's metadata document. A client belongs to no tenant.
CREATE TABLE oauth_clients (
    id TEXT PRIMARY KEY,
    metadata TEXT NOT NULL,
    secret_hash TEXT,
    stored_at REAL NOT NULL,
    used INTEGER NOT NULL,
    kept_until REAL NOT NULL
);
CREATE INDEX oauth_clients_by_expiry ON oauth_clients (kept_until);
CREATE INDEX oauth_clients_by_use ON oauth_clients (used, stored_at);

CREATE TABLE oauth_codes (
    code_hash TEXT PRIMARY KEY,
    credential_id TEXT NOT NULL REFERENCES credentials (id) ON DELETE CASCADE,
    client_id TEXT NOT NULL,
    redirect_uri TEXT,
    code_challenge TEXT NOT NULL,
    expires_at REAL NOT NULL
);
CREATE INDEX oauth_codes_by_credential ON oauth_codes (credential_id);

CREATE TABLE oauth_device_codes (
    code_hash TEXT PRIMARY KEY,
    user_code_hash TEXT NOT NULL UNIQUE,
    client_id TEXT NOT NULL,
    scope TEXT NOT NULL,
    address TEXT NOT NULL,
    expires_at REAL NOT NULL,
    polled_at REAL NOT NULL,
    decided INTEGER NOT NULL,
    credential_id TEXT REFERENCES credentials (id) ON DELETE CASCADE
);
CREATE INDEX oauth_device_codes_by_expiry ON oauth_device_codes (expires_at);

-- One row for all of a grant's refresh tokens: see auth/oauth/refresh_tokens.py.
CREATE TABLE oauth_grants (
    credential_id TEXT PRIMARY KEY REFERENCES credentials (id) ON DELETE CASCADE,
    client_id TEXT NOT NULL,
    family_hash TEXT NOT NULL UNIQUE,
    salt TEXT NOT NULL,
    generation INTEGER NOT NULL,
    expires_at REAL NOT NULL
);
CREATE INDEX oauth_grants_by_expiry ON oauth_grants (expires_at);

-- When each recent refresh token was first used.
CREATE TABLE oauth_rotations (
    credential_id TEXT NOT NULL REFERENCES oauth_grants (credential_id) ON DELETE CASCADE,
    generation INTEGER NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (credential_id, generation)
);

CREATE TABLE oauth_assertions (
    id_hash TEXT PRIMARY KEY,
    expires_at REAL NOT NULL
);
CREATE INDEX oauth_assertions_by_expiry ON oauth_assertions (expires_at);

-- A retired key keeps only its public half.
CREATE TABLE signing_keys (
    id TEXT PRIMARY KEY,
    public_jwk TEXT NOT NULL,
    private_pem TEXT,
    created_at REAL NOT NULL,
    retired_at REAL
);
