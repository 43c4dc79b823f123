-- The latest syncs of each namespace. The id is the `batch` of every revision that the sync made. `source` and `outcome`
-- hold JSON. The first revision that it made is kept to tell whether it has been undone.
CREATE TABLE syncs (
    id TEXT NOT NULL PRIMARY KEY,
    namespace TEXT NOT NULL,
    number INTEGER NOT NULL,
    lease TEXT NOT NULL,
    source TEXT NOT NULL,
    outcome TEXT,
    first_memory_id INTEGER,
    first_revision INTEGER,
    created_at REAL NOT NULL,
    author TEXT NOT NULL
);
CREATE INDEX syncs_by_namespace ON syncs (namespace, number);

-- Which part of which version of its file a synced memory held at `revision`. The digest is empty once the file is gone.
CREATE TABLE synced_parts (
    memory_id INTEGER PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    part INTEGER NOT NULL,
    parts INTEGER NOT NULL,
    digest TEXT NOT NULL,
    standing TEXT
);

-- What the sync of `mirror` last found of a note's citations, as JSON, while the note was in `namespace`.
CREATE TABLE note_checks (
    memory_id INTEGER PRIMARY KEY REFERENCES memories (id) ON DELETE CASCADE,
    namespace TEXT NOT NULL,
    mirror TEXT NOT NULL,
    findings TEXT NOT NULL
);
CREATE INDEX memories_stale ON memories (id) WHERE stale IS NOT NULL;
