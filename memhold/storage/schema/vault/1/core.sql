CREATE TABLE counters (
    name TEXT PRIMARY KEY,
    value INTEGER NOT NULL
);

-- The current revision of each memory. Content comes last, so that reading the other columns skips its pages.
CREATE TABLE memories (
    id INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    namespace TEXT NOT NULL,
    state TEXT NOT NULL,
    superseded_by INTEGER,
    valid_until REAL,
    content_type TEXT NOT NULL,
    pinned INTEGER NOT NULL,
    occurred_at REAL NOT NULL,
    expires_at REAL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    author TEXT NOT NULL,
    author_agent_id TEXT,
    author_user_id TEXT,
    editor TEXT NOT NULL,
    editor_agent_id TEXT,
    editor_user_id TEXT,
    action TEXT NOT NULL,
    batch TEXT,
    session TEXT,
    key TEXT,
    source TEXT,
    tags TEXT NOT NULL,
    digest BLOB NOT NULL,
    title TEXT NOT NULL,
    content TEXT NOT NULL
);
CREATE INDEX memories_by_seq ON memories (seq);
CREATE INDEX memories_by_time ON memories (occurred_at, id);
CREATE INDEX memories_by_digest ON memories (digest);
CREATE INDEX memories_by_namespace ON memories (namespace, content_type, occurred_at);
CREATE INDEX memories_by_key ON memories (key) WHERE key IS NOT NULL;
CREATE INDEX memories_by_successor ON memories (superseded_by) WHERE superseded_by IS NOT NULL;
CREATE INDEX memories_by_expiry ON memories (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX memories_pinned ON memories (occurred_at) WHERE pinned = 1;

-- Every earlier revision, whole, in the same columns.
CREATE TABLE revisions (
    id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    seq INTEGER NOT NULL,
    namespace TEXT NOT NULL,
    state TEXT NOT NULL,
    superseded_by INTEGER,
    valid_until REAL,
    content_type TEXT NOT NULL,
    pinned INTEGER NOT NULL,
    occurred_at REAL NOT NULL,
    expires_at REAL,
    created_at REAL NOT NULL,
    updated_at REAL NOT NULL,
    author TEXT NOT NULL,
    author_agent_id TEXT,
    author_user_id TEXT,
    editor TEXT NOT NULL,
    editor_agent_id TEXT,
    editor_user_id TEXT,
    action TEXT NOT NULL,
    batch TEXT,
    session TEXT,
    key TEXT,
    source TEXT,
    tags TEXT NOT NULL,
    digest BLOB NOT NULL,
    title TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (id, revision)
);
CREATE INDEX revisions_by_namespace ON revisions (namespace);

-- Case-folded, for filters.
CREATE TABLE memory_tags (
    memory_id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    tag TEXT NOT NULL,
    PRIMARY KEY (memory_id, tag)
);
CREATE INDEX memory_tags_by_tag ON memory_tags (tag);

-- A tally for each namespace that holds a memory. "live" counts expired ones too, since they expire without a write.
CREATE TABLE namespaces (
    name TEXT PRIMARY KEY,
    stored INTEGER NOT NULL,
    live INTEGER NOT NULL,
    bytes INTEGER NOT NULL
);

-- Tells caches what to drop.
CREATE TABLE erasures (
    memory_id INTEGER PRIMARY KEY,
    seq INTEGER NOT NULL
);
CREATE INDEX erasures_by_seq ON erasures (seq);

CREATE TABLE links (
    source_id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    target_id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    relation TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at REAL NOT NULL,
    PRIMARY KEY (source_id, target_id, relation)
);
CREATE INDEX links_by_target ON links (target_id);

CREATE TABLE uses (
    memory_id INTEGER PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    uses INTEGER NOT NULL,
    last_used_at REAL NOT NULL
);

-- Changes that wait for review. Ids come from the memories' counter; an approved save keeps its id.
CREATE TABLE proposals (
    id INTEGER PRIMARY KEY,
    namespace TEXT NOT NULL,
    action TEXT NOT NULL,
    target_id INTEGER REFERENCES memories (id) ON DELETE CASCADE,
    target_revision INTEGER,
    created_at REAL NOT NULL,
    author TEXT NOT NULL,
    author_agent_id TEXT,
    author_user_id TEXT,
    fields TEXT NOT NULL
);
CREATE INDEX proposals_by_namespace ON proposals (namespace);
CREATE INDEX proposals_by_target ON proposals (target_id);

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
CREATE INDEX audit_by_time ON audit (at);
