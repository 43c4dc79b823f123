-- Postings, derived from `passages` by triggers. They are a table because row-level security lets only leakproof
-- operators reach an index, and those of GIN are not.
CREATE TABLE passage_postings (
    vault text COLLATE "C" NOT NULL,
    term text COLLATE "C" NOT NULL,
    passage_id bigint NOT NULL,
    occurrences integer NOT NULL,
    PRIMARY KEY (vault, term, passage_id) INCLUDE (occurrences)
);

CREATE FUNCTION passages_added() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO memhold_vault.passage_postings
    SELECT p.vault, term, p.id, count(*) FROM added p, string_to_table(p.terms, ' ') term GROUP BY 1, 2, 3;
    UPDATE memhold.vaults SET unembedded = true
    WHERE id = (SELECT vault FROM added WHERE model = '' LIMIT 1) AND NOT unembedded;
    RETURN NULL;
END $$;
CREATE TRIGGER passages_added AFTER INSERT ON passages REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION passages_added();

CREATE FUNCTION passage_removed() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM memhold_vault.passage_postings
    WHERE vault = OLD.vault AND term = ANY (string_to_array(OLD.terms, ' ')) AND passage_id = OLD.id;
    RETURN NULL;
END $$;
CREATE TRIGGER passage_removed AFTER DELETE ON passages FOR EACH ROW EXECUTE FUNCTION passage_removed();

-- Writers of a vault take turns, so no passage can arrive between the look and the update.
CREATE FUNCTION passage_settled() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM memhold_vault.passages WHERE vault = OLD.vault AND model = '') THEN
        UPDATE memhold.vaults SET unembedded = false WHERE id = OLD.vault AND unembedded;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER passage_settled AFTER UPDATE OF model OR DELETE ON passages
    FOR EACH ROW WHEN (OLD.model = '') EXECUTE FUNCTION passage_settled();

-- Signs and signed bytes do not compress, and a search reads `words` for many passages at once.
ALTER TABLE passages ALTER words SET STORAGE MAIN, ALTER vector SET STORAGE MAIN, SET (toast_tuple_target = 8160);
