"""PostgreSQL connections, as this project configures them, and transactions on them."""

from collections.abc import Iterable, Sequence
from typing import Any

import psycopg
from psycopg.abc import RV, Buffer, PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.numeric import NumericBinaryLoader

from memhold.errors import CannotStart, Invalid, Unavailable
from memhold.storage.interface import Row, Tx
from memhold.storage.postgres import dialect
from memhold.storage.postgres.parameters import adapt

STATEMENT_SECONDS = 60.0
_MAX_PREPARED = 300
# Longer statements are batches of rows, which seldom come twice in one size.
_MAX_PREPARED_VALUES = 64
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
UNREACHABLE = "the database cannot be reached"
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
    # The classes for a broken connection and for a server that is going down.
    gone = error.sqlstate is None or error.sqlstate[:2] in ("08", "57")
    return _CAUSES.get(type(error)) or (UNREACHABLE if gone else f"the database reported error {error.sqlstate}")


def options(url: str) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # its message may quote the password
        raise CannotStart("MEMHOLD_DATABASE_URL should be like postgresql://USER:PASSWORD@HOST/DATABASE.") from None
    return {**_DEFAULTS, **given, "client_encoding": "UTF8", "autocommit": True}


class Connection(psycopg.Connection[Row]):
    """A server that has frozen keeps its sockets open, so each answer has a deadline: `answer_timeout` seconds."""

    answer_timeout = STATEMENT_SECONDS

    def wait(self, gen: PQGen[RV], interval: float = 0.1, timeout: float | None = None) -> RV:
        return super().wait(gen, interval, timeout or self.answer_timeout)

    def configure(self) -> None:
        self.cursor_factory = psycopg.RawCursor  # takes PostgreSQL's own placeholders: $1, $2
        self.adapters.register_loader("numeric", _NumberLoader)
        self.prepared_max = _MAX_PREPARED
        # A pooler answers the handshake itself, under a process id of its own. The next transaction may then run on
        # a server connection that lacks this one's prepared statements, so nothing is prepared behind a pooler.
        direct = self.run_script("SELECT pg_backend_pid()").fetchone() == (self.info.backend_pid,)
        self.prepare_threshold = 0 if direct else None

    def run(self, sql: bytes, parameters: Sequence[Any]) -> psycopg.Cursor[Row]:
        values = [adapt(value) for value in parameters]
        try:
            return self.execute(sql, values, prepare=len(values) <= _MAX_PREPARED_VALUES, binary=True)
        except psycopg.errors.ProgramLimitExceeded as error:
            raise Invalid("A name or key is too long for PostgreSQL to index. Use a shorter one.") from error

    def run_script(self, sql: str) -> psycopg.Cursor[Row]:
        """Any number of statements in one round trip. The cursor is on the result of the last."""
        return self.execute(sql.encode(), prepare=False).set_result(-1)


class _NumberLoader(NumericBinaryLoader):
    """A sum of integers is an integer in SQLite, and `numeric` here."""

    def load(self, data: Buffer) -> Any:
        number = super().load(data)
        return float(number) if number.as_tuple().exponent else int(number)


class PostgresTx(Tx):
    dialect = "postgres"

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self.connection = connection
        self.changed = 0

    def rows(self, sql: str, *parameters: Any) -> list[Row]:
        query = dialect.query(sql)
        cursor = self.connection.run(query.sql, query.arguments(parameters))
        return [] if cursor.rownumber is None else cursor.fetchall()

    def execute(self, sql: str, *parameters: Any) -> int:
        query = dialect.query(sql)
        changed = max(self.connection.run(query.sql, query.arguments(parameters)).rowcount, 0)
        self.changed += changed
        return changed

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.execute(sql, *row)
