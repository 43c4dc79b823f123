-- Claims and notices. They are not memories: they have no revisions, are not searched, and are deleted once expired.
CREATE TABLE board (
    id TEXT PRIMARY KEY,
    namespace TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    text TEXT NOT NULL,
    session TEXT,
    created_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    author TEXT NOT NULL,
    author_agent_id TEXT,
    author_user_id TEXT
);
CREATE INDEX board_by_namespace ON board (namespace);
CREATE INDEX board_by_expiry ON board (expires_at);
