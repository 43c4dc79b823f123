-- `source` is a digest of the files and options, by which an interrupted import is found again, and `position` counts
-- the items at their start that need not be sent again. The id is the `batch` of every revision that the import made.
CREATE TABLE imports (
    id TEXT PRIMARY KEY,
    source TEXT NOT NULL,
    label TEXT NOT NULL,
    state TEXT NOT NULL,
    position INTEGER NOT NULL,
    imported INTEGER NOT NULL,
    linked INTEGER NOT NULL,
    created_at REAL NOT NULL,
    author TEXT NOT NULL,
    author_agent_id TEXT,
    author_user_id TEXT,
    credential_id TEXT
);

CREATE TABLE import_memories (
    memory_id INTEGER PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    import_id TEXT NOT NULL
);
CREATE INDEX import_memories_by_import ON import_memories (import_id, memory_id);

-- Lets a second import recognise a memory that was edited after the first.
CREATE INDEX revisions_by_digest ON revisions (digest);
