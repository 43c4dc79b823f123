-- Each value of a memory's `metadata` and each of its `files`, for filters. See storage/facets.py for the encoding.
CREATE TABLE memory_facets (
    memory_id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (memory_id, name, value)
) WITHOUT ROWID;
CREATE INDEX memory_facets_by_value ON memory_facets (name, value, memory_id);
