-- So that a filter which matches little, or an undo's preview, does not read the whole vault.
CREATE INDEX memories_by_author ON memories (author, occurred_at, id);
CREATE INDEX memories_put_away ON memories (state, occurred_at, id) WHERE state <> 'live';
CREATE INDEX memories_by_change ON memories (updated_at);
CREATE INDEX revisions_by_change ON revisions (updated_at);
CREATE INDEX audit_by_actor ON audit (actor, at);
CREATE INDEX audit_beside_saves ON audit (at, number, action) WHERE action <> 'memory.save';
