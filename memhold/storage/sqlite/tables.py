"""Which tables are replicated. They are discovered, so a new feature's tables need no code here."""

import hashlib

import apsw


def replicated(connection: apsw.Connection) -> list[str]:
    """Every ordinary table. Full-text indexes are left out: their triggers fill them again during a replay."""
    return [name for name in _of_type(connection, "table") if not name.startswith(("sqlite_", "replica_"))]


def virtual(connection: apsw.Connection) -> list[str]:
    return _of_type(connection, "virtual")


def shape(connection: apsw.Connection) -> str:
    """Names the schema. Changes replayed onto another shape would be skipped without an error."""
    sql = "SELECT name, sql FROM sqlite_schema WHERE type = 'table' ORDER BY name"
    names = set(replicated(connection))
    definitions = [definition for name, definition in connection.execute(sql) if name in names]
    return f"{connection.pragma('user_version')}.{hashlib.sha256(repr(definitions).encode()).hexdigest()[:12]}"


def digests(connection: apsw.Connection) -> dict[str, tuple[int, int]]:
    """Each replicated table's row count, and a sum over its rows that does not depend on their order."""
    found = {}
    for table in replicated(connection):
        count = total = 0
        for row in connection.execute(f'SELECT * FROM "{table}"'):
            digest = hashlib.sha256()
            for value in row:
                data = value if isinstance(value, bytes) else repr(value).encode()
                digest.update(b"%d:%b" % (len(data), data))
            count += 1
            total += int.from_bytes(digest.digest())
        found[table] = (count, total)
    return found


def with_column(connection: apsw.Connection, column: str) -> list[str]:
    sql = "SELECT 1 FROM pragma_table_info(?) WHERE name = ?"
    return [table for table in replicated(connection) if connection.execute(sql, (table, column)).fetchall()]


def _of_type(connection: apsw.Connection, kind: str) -> list[str]:
    return sorted(row[1] for row in connection.execute("PRAGMA main.table_list") if row[2] == kind)
