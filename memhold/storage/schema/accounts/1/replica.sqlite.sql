-- Commits that have not reached the bucket: see storage/sqlite/outbox.py. Neither table here is replicated.
CREATE TABLE replica_outbox (
    number INTEGER PRIMARY KEY,
    token TEXT NOT NULL,
    at REAL NOT NULL,
    mark TEXT NOT NULL,
    changes BLOB NOT NULL
);

CREATE TABLE replica_state (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    shape TEXT NOT NULL,
    epoch INTEGER NOT NULL DEFAULT 0,
    sole_since INTEGER NOT NULL DEFAULT 0,
    head TEXT,
    number INTEGER NOT NULL DEFAULT 0,
    base TEXT,
    segments INTEGER NOT NULL DEFAULT 0,
    segment_bytes INTEGER NOT NULL DEFAULT 0,
    changed_at REAL,
    prunable_since REAL
);
