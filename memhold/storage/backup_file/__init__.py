"""A backup in one zip file, which needs no bucket: its format, its encryption, and restoring from it."""
