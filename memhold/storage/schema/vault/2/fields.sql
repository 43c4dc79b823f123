-- `metadata` and `files` hold JSON, or NULL when empty. `path`, `url` and `stale` are set by sync.
ALTER TABLE memories ADD COLUMN metadata TEXT;
ALTER TABLE memories ADD COLUMN files TEXT;
ALTER TABLE memories ADD COLUMN path TEXT;
ALTER TABLE memories ADD COLUMN url TEXT;
ALTER TABLE memories ADD COLUMN stale TEXT;
ALTER TABLE revisions ADD COLUMN metadata TEXT;
ALTER TABLE revisions ADD COLUMN files TEXT;
ALTER TABLE revisions ADD COLUMN path TEXT;
ALTER TABLE revisions ADD COLUMN url TEXT;
ALTER TABLE revisions ADD COLUMN stale TEXT;
CREATE INDEX memories_by_path ON memories (namespace, path) WHERE path IS NOT NULL;

-- Finds the memories that another one used to supersede.
CREATE INDEX revisions_by_successor ON revisions (superseded_by) WHERE superseded_by IS NOT NULL;
