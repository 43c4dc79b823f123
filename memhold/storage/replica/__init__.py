"""A continuous, sealed copy of every SQLite database in an S3 bucket. docs/backups.md describes the design."""
