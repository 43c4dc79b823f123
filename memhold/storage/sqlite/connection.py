"""SQLite connections, as this project configures them, and transactions on them."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import apsw

from memhold.errors import CannotStart, Unavailable
from memhold.pacing import give_way, paced
from memhold.storage.interface import Row, Tx

BUSY_SECONDS = 10
# Earlier versions can corrupt a file when a write and a checkpoint coincide: https://sqlite.org/wal.html#walresetbug
_OLDEST_SAFE = (3, 51, 3)


class StorageFault(Unavailable):
    """The disk or the file is at fault, not the request."""


class Damaged(StorageFault):
    pass


class Unwritable(StorageFault):
    """The disk is full or read-only. Reading can go on."""


_CAUSES: dict[type[apsw.Error], str] = {
    apsw.FullError: "the server's disk is full",
    apsw.ReadOnlyError: "the server's data folder is read-only",
    apsw.CantOpenError: "the server cannot open a file in its data folder",
    apsw.PermissionsError: "the server may not write to its data folder",
    apsw.IOError: "the server's disk reported an error, or is full",
    apsw.BusyError: "the database is busy",
}
FAULTS: tuple[type[apsw.Error], ...] = (*_CAUSES, apsw.CorruptError, apsw.NotADBError)


def explain(error: apsw.Error) -> StorageFault:
    """Translates one of FAULTS."""
    if cause := _CAUSES.get(type(error)):
        kind = Unwritable if isinstance(error, apsw.FullError | apsw.ReadOnlyError) else StorageFault
        return kind(f"Nothing was changed: {cause}. Try again, and tell the operator if it lasts.")
    return Damaged("A database file is damaged. Ask the operator to restore it: see `memhold backup restore`.")


def check_version() -> None:
    if tuple(map(int, apsw.sqlite_lib_version().split("."))) < _OLDEST_SAFE:
        raise CannotStart(f"SQLite {apsw.sqlite_lib_version()} can corrupt files in WAL mode. Upgrade apsw.")


def connect(path: Path) -> apsw.Connection:
    """Never creates the file: a database that has gone missing must not come back empty."""
    try:
        return _connect(str(path))
    except apsw.IOError as error:
        if getattr(error, "extendedresult", None) not in (apsw.SQLITE_IOERR_SHMOPEN, apsw.SQLITE_IOERR_SHMSIZE):
            raise
    # A full disk has no room for the log's index, which even reading needs. This VFS keeps it in memory, where this
    # process's later connections share it, and locks other processes out until the file is closed.
    return _connect(str(path), vfs="unix-excl")


def connect_unchanging(path: Path) -> apsw.Connection:
    """For a file that has no log, and that nobody writes meanwhile. It needs no file beside it."""
    return _connect(f"{path.absolute().as_uri()}?immutable=1", apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI)


def _connect(name: str, flags: int = apsw.SQLITE_OPEN_READWRITE, vfs: str | None = None) -> apsw.Connection:
    connection = apsw.Connection(name, flags=flags, vfs=vfs, statementcachesize=64)
    try:
        connection.set_busy_timeout(BUSY_SECONDS * 1000)
        connection.execute(
            # On macOS a plain fsync leaves the data in the drive's cache. Other systems ignore `fullfsync`.
            "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; "
            "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -512; PRAGMA journal_size_limit = 8388608"
        ).fetchall()
    except apsw.Error:
        connection.close()
        raise
    return connection


class SqliteTx(Tx):
    dialect = "sqlite"

    def __init__(self, connection: apsw.Connection) -> None:
        super().__init__()
        self.connection = connection

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        give_way()
        return self.connection.execute(sql, parameters).fetchall()

    def execute(self, sql: str, *parameters: Any) -> int:
        self.rows(sql, *parameters)
        return self.connection.changes()

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        self.connection.executemany(sql, paced(rows)).fetchall()
