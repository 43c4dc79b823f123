"""The SQLite back end: one file for the accounts and one for each vault."""
