"""PostgreSQL connections, as this project configures them, and transactions on them."""

from collections.abc import Iterable, Sequence
from typing import Any

import psycopg
from psycopg.abc import RV, Buffer, PQGen
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict

from memhold.errors import CannotStart, Invalid, Unavailable
from memhold.storage.interface import Row, Tx
from memhold.storage.postgres import dialect

STATEMENT_SECONDS = 60.0
# The URL's own values win. The rest make a dead peer an error within seconds, and skip a standby among several hosts.
_DEFAULTS = {
    "application_name": "memhold",
    "connect_timeout": "3",
    "target_session_attrs": "read-write",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}
_CAUSES: dict[type[psycopg.Error], str] = {
    psycopg.errors.DiskFull: "the database's disk is full",
    psycopg.errors.LockNotAvailable: "the database is busy",
    psycopg.errors.DeadlockDetected: "the database is busy",
    psycopg.errors.QueryCanceled: "the database took too long",
    psycopg.errors.ReadOnlySqlTransaction: "the database is read-only",
}
AWAY = "the database cannot be reached"
FAULTS = (
    psycopg.OperationalError,
    psycopg.errors.ReadOnlySqlTransaction,
    psycopg.errors.IdleInTransactionSessionTimeout,
)


class DatabaseFault(Unavailable):
    """The database or the way to it is at fault, not the request. `cause` names no host."""

    def __init__(self, cause: str, outcome: str = "Nothing was changed") -> None:
        super().__init__(f"{outcome}: {cause}. Try again, and tell the operator if it lasts.")
        self.cause = cause


def cause_of(error: psycopg.Error) -> str:
    return _CAUSES.get(type(error), AWAY)


def options(url: str) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # its message may quote the password
        raise CannotStart("MEMHOLD_DATABASE_URL should be like postgresql://USER:PASSWORD@HOST/DATABASE.") from None
    return {**_DEFAULTS, **given, "client_encoding": "UTF8", "autocommit": True, "cursor_factory": psycopg.RawCursor}


class Connection(psycopg.Connection[Row]):
    """A server that has frozen keeps its sockets open, so each answer has a deadline: `patience` seconds."""

    patience = STATEMENT_SECONDS
    planned_at = 0

    def wait(self, gen: PQGen[RV], interval: float = 0.1, timeout: float | None = None) -> RV:
        return super().wait(gen, interval, timeout or self.patience)

    def configure(self) -> None:
        self.adapters.register_loader("numeric", _NumberLoader)
        # A pooler answers the handshake itself, under a process id of its own. The next transaction may then run on
        # a server connection that lacks this one's prepared statements.
        direct = self.execute("SELECT pg_backend_pid()").fetchone() == (self.info.backend_pid,)
        self.prepare_threshold = 0 if direct else None
        self.prepared_max = 300


class _NumberLoader(Loader):
    """A sum of integers is an integer in SQLite, and `numeric` here."""

    def load(self, data: Buffer) -> int | float:
        text = bytes(data)
        return float(text) if b"." in text else int(text)


class PostgresTx(Tx):
    dialect = "postgres"

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection = connection
        self.changed = 0
        self._cursor = connection.cursor()

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        self._run(sql, parameters)
        return self._cursor.fetchall()

    def execute(self, sql: str, *parameters: Any) -> int:
        self._run(sql, parameters)
        self.changed += self._cursor.rowcount
        return self._cursor.rowcount

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        query = dialect.query(sql)
        if arguments := [_adapted(query.arguments(row)) for row in rows]:
            self._cursor.executemany(query.sql.encode(), arguments)
            self.changed += len(arguments)

    def _run(self, sql: str, parameters: tuple[Any, ...]) -> None:
        query = dialect.query(sql)
        self._cursor.execute(query.sql.encode(), _adapted(query.arguments(parameters)))


def _adapted(values: Sequence[Any]) -> list[Any]:
    adapted = []
    for value in values:
        if isinstance(value, bool):
            value = int(value)
        elif isinstance(value, tuple):
            value = _adapted(value)
        elif isinstance(value, str) and "\0" in value:
            raise Invalid("Text may not hold a NUL character.")
        adapted.append(value)
    return adapted
