-- What belongs to no one database. This runs again at every migration, so each statement must bear repeating.
CREATE SCHEMA IF NOT EXISTS memhold;
CREATE SCHEMA IF NOT EXISTS memhold_accounts;
CREATE SCHEMA IF NOT EXISTS memhold_vault;

-- One row, with the schema version of the accounts and that of the vaults: `1,1`.
CREATE TABLE IF NOT EXISTS memhold.installation (formats text PRIMARY KEY);

-- `unembedded` is kept by triggers on `passages`, so that any node can find the work that another left.
CREATE TABLE IF NOT EXISTS memhold.vaults (
    id text COLLATE "C" PRIMARY KEY,
    unembedded boolean NOT NULL DEFAULT false
);
CREATE INDEX IF NOT EXISTS vaults_unembedded ON memhold.vaults (id) WHERE unembedded;

-- Begins the work of a transaction on a vault, or with '' on the accounts. Every setting ends with the transaction,
-- so a pooler may hand the connection to anyone. A writer gives `wait_ms`, and waits that long for its turn.
-- Returns NULL if there is no such vault; or else the formats, and a name that changes with a failover or a restore.
CREATE OR REPLACE FUNCTION memhold.enter(vault text, as_role text, wait_ms integer, durable boolean)
RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    state text;
    ignored text;
BEGIN
    IF wait_ms > 0 THEN
        ignored := set_config('lock_timeout', wait_ms::text, true);
        IF NOT durable THEN
            ignored := set_config('synchronous_commit', 'off', true);
        ELSIF current_setting('synchronous_commit') = 'off' THEN
            ignored := set_config('synchronous_commit', 'on', true);
        END IF;
        PERFORM pg_advisory_xact_lock(hashtextextended('memhold write ' || vault, 0));
    END IF;
    -- The queries are written for SQLite's nested loops over indexes. Statistics here blend all tenants, and would
    -- often talk the planner into reading the whole of a large one.
    ignored := set_config('enable_seqscan', 'off', true)
        || set_config('enable_hashjoin', 'off', true)
        || set_config('enable_mergejoin', 'off', true)
        || set_config('random_page_cost', '1.1', true)
        || set_config('max_parallel_workers_per_gather', '0', true)
        || set_config('jit', 'off', true)
        || set_config('idle_in_transaction_session_timeout', CASE WHEN wait_ms > 0 THEN '25s' ELSE '0' END, true);
    SELECT formats || ' ' || tableoid || ' ' || date_part('epoch', pg_postmaster_start_time()) INTO state
    FROM memhold.installation WHERE vault = '' OR EXISTS (SELECT FROM memhold.vaults WHERE id = vault);
    -- These come last, because this function's own plans hold only under the path that they were made with.
    RETURN state || left(
        set_config('role', as_role, true)
        || set_config('memhold.vault', vault, true)
        || set_config('search_path', CASE vault WHEN '' THEN 'memhold_accounts' ELSE 'memhold_vault' END, true), 0);
END $$;
