"""A continuous, sealed copy of every SQLite database in an S3 bucket. docs/architecture.md has the design."""
