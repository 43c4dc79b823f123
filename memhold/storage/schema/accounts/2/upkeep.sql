-- What `Store.fingerprint` gave just before the last run. While it gives the same, upkeep need not open the vault.
ALTER TABLE upkeep_runs ADD COLUMN fingerprint TEXT;
