-- Which project each git repository belongs to. A fingerprint is a hash of a remote's address or of a first commit.
CREATE TABLE repositories (
    fingerprint TEXT NOT NULL PRIMARY KEY,
    namespace TEXT NOT NULL
);
CREATE INDEX repositories_by_namespace ON repositories (namespace);
