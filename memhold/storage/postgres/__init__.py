"""The PostgreSQL back end: every vault in one set of tables, kept apart by row-level security."""
