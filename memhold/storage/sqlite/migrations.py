"""Brings a file up to the current schema. `PRAGMA user_version` holds its version."""

import apsw

from memhold.errors import Unavailable
from memhold.storage import schema


class NewerFormat(Unavailable):
    pass


def migrate(connection: apsw.Connection, kind: schema.Kind) -> None:
    """Each step is one transaction, so an interrupted migration leaves the version before it."""
    found, latest = connection.pragma("user_version"), schema.VERSIONS[kind]
    if found > latest:
        raise NewerFormat(
            f"The {kind} database has format {found}, from a newer memhold; this one reads up to {latest}. "
            "Upgrade memhold. The file was not changed."
        )
    connection.pragma("journal_mode", "wal")
    for version in range(found + 1, latest + 1):
        with connection:
            for _, sql in schema.scripts(kind, version, "sqlite"):
                connection.execute(sql).fetchall()
            connection.pragma("user_version", version)
