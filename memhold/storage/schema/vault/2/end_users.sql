-- An end user's namespace is agents/AGENT/@HASH. There may be any number, so listing a team's namespaces skips them.
CREATE INDEX namespaces_of_team ON namespaces (name) WHERE length(replace(name, '@', '')) = length(name);
-- So does a walk over the team's newest memories.
CREATE INDEX memories_of_team_by_time ON memories (occurred_at, id) WHERE length(replace(namespace, '@', '')) = length(namespace);

-- An end user's passages keep their terms here and leave `terms` empty, which keeps them out of the keyword index.
ALTER TABLE passages ADD COLUMN end_user_terms TEXT;

-- Many end users have a memory under the same key.
CREATE INDEX memories_by_namespace_and_key ON memories (namespace, key) WHERE key IS NOT NULL;
