-- Two memories that probably conflict or repeat each other, or that someone said do neither (`dismissed`).
-- The digests are those of the memories as they were compared: an edit or a move voids the finding, not a dismissal.
CREATE TABLE pairs (
    low_id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    high_id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    kind TEXT NOT NULL,
    reason TEXT NOT NULL,
    low_digest BLOB NOT NULL,
    high_digest BLOB NOT NULL,
    PRIMARY KEY (low_id, high_id)
);
CREATE INDEX pairs_by_high ON pairs (high_id);
CREATE INDEX pairs_by_kind ON pairs (kind, high_id, low_id);

-- One row for each voice: an agent's id, or a user's at the console.
CREATE TABLE feedback (
    memory_id INTEGER NOT NULL REFERENCES memories (id) ON DELETE CASCADE,
    voice TEXT NOT NULL,
    verdict TEXT NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (memory_id, voice)
);

-- Every memory of the namespace up to this `seq` has been compared with its neighbours.
CREATE TABLE scan_progress (
    namespace TEXT PRIMARY KEY,
    seq INTEGER NOT NULL
);

-- Counts only: no query is stored. `day` counts from the epoch.
CREATE TABLE search_counts (
    voice TEXT NOT NULL,
    day INTEGER NOT NULL,
    searches INTEGER NOT NULL,
    weak INTEGER NOT NULL,
    empty INTEGER NOT NULL,
    PRIMARY KEY (voice, day)
);

CREATE INDEX memories_archived ON memories (batch) WHERE state = 'archived';
