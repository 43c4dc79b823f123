"""What the operator can do with backups. They belong to the SQLite back end, so they are no part of `Store`."""
