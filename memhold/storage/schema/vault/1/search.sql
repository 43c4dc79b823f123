-- A stretch of a memory with its index terms and vectors. All of a memory's passages are replaced together.
-- A row whose `model` is not the server's is waiting to be embedded, so this table is also the embedding queue.
-- `id` and `seq` come from the counter `passage`; `seq` advances again when the vectors are written.
CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    memory_id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    seq INTEGER NOT NULL,
    start INTEGER NOT NULL,
    stop INTEGER NOT NULL,
    length INTEGER NOT NULL,
    traits INTEGER NOT NULL,
    digest BLOB NOT NULL,
    model TEXT NOT NULL,
    vector BLOB,
    words BLOB,
    terms TEXT NOT NULL
);
CREATE INDEX passages_by_memory ON passages (memory_id);
CREATE INDEX passages_by_model ON passages (model, seq);
