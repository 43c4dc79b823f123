-- Each change to many memories at once, so that its undo can be found again. The id is the `batch` of its revisions.
-- `person` is the id of the user who made it, or of the agent if that is a bot.
CREATE TABLE bulk_changes (
    id TEXT NOT NULL PRIMARY KEY,
    person TEXT NOT NULL,
    author TEXT NOT NULL,
    action TEXT NOT NULL,
    changed INTEGER NOT NULL,
    created_at REAL NOT NULL,
    undone_by TEXT
);
CREATE INDEX bulk_changes_by_person ON bulk_changes (person, created_at);

-- A proposal that was rejected with others is kept for a while, out of sight, so that the batch can be undone.
ALTER TABLE proposals ADD COLUMN rejected_in TEXT;
ALTER TABLE proposals ADD COLUMN rejected_at REAL;
-- The ids of the memories that its author was told it contradicts, as JSON. NULL if it was never compared.
ALTER TABLE proposals ADD COLUMN conflicts TEXT;
