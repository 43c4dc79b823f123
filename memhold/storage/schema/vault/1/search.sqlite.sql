-- Postings, derived from `passages` by triggers and never replicated. Terms arrive analysed, separated by spaces.
CREATE VIRTUAL TABLE passage_index USING fts5 (
    terms, content = 'passages', content_rowid = 'id', columnsize = 0, tokenize = "ascii tokenchars '_'"
);
-- Without this an erased word stays in the file until its segment is merged.
INSERT INTO passage_index (passage_index, rank) VALUES ('secure-delete', 1);
CREATE VIRTUAL TABLE passage_postings USING fts5vocab (passage_index, instance);

CREATE TRIGGER passage_added AFTER INSERT ON passages BEGIN
    INSERT INTO passage_index (rowid, terms) VALUES (new.id, new.terms);
END;
-- No query changes terms in place, but a replayed changeset may.
CREATE TRIGGER passage_changed AFTER UPDATE OF terms ON passages WHEN new.terms <> old.terms BEGIN
    INSERT INTO passage_index (passage_index, rowid, terms) VALUES ('delete', old.id, old.terms);
    INSERT INTO passage_index (rowid, terms) VALUES (new.id, new.terms);
END;
CREATE TRIGGER passage_removed AFTER DELETE ON passages BEGIN
    INSERT INTO passage_index (passage_index, rowid, terms) VALUES ('delete', old.id, old.terms);
END;
