"""PostgreSQL connections, as this project configures them, and transactions on them."""

from collections.abc import Iterable, Sequence
from typing import Any

import psycopg
from psycopg.abc import RV, Buffer, PQGen
from psycopg.adapt import Transformer
from psycopg.conninfo import conninfo_to_dict
from psycopg.generators import execute
from psycopg.pq import ExecStatus, Format
from psycopg.pq.abc import PGresult
from psycopg.types.numeric import NumericBinaryLoader

from memhold.errors import CannotStart, Invalid, Unavailable
from memhold.storage.interface import Row, Tx
from memhold.storage.postgres import dialect
from memhold.storage.postgres.parameters import encode

STATEMENT_SECONDS = 60.0
_MOST_PREPARED = 300
# Longer statements are batches of rows, which seldom come twice in one size.
_MOST_PREPARED_VALUES = 64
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
    # The classes for a broken connection and for a server that is going down.
    gone = error.sqlstate is None or error.sqlstate[:2] in ("08", "57")
    return _CAUSES.get(type(error)) or (AWAY if gone else f"the database reported error {error.sqlstate}")


def options(url: str) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # its message may quote the password
        raise CannotStart("MEMHOLD_DATABASE_URL should be like postgresql://USER:PASSWORD@HOST/DATABASE.") from None
    return {**_DEFAULTS, **given, "client_encoding": "UTF8", "autocommit": True}


class Connection(psycopg.Connection[Row]):
    """`run` and `run_script` use psycopg's libpq layer: its cursors would cost a search more than its queries do.

    A server that has frozen keeps its sockets open, so each answer has a deadline: `answer_timeout` seconds.
    """

    answer_timeout = STATEMENT_SECONDS

    def wait(self, gen: PQGen[RV], interval: float = 0.1, timeout: float | None = None) -> RV:
        return super().wait(gen, interval, timeout or self.answer_timeout)

    def configure(self) -> None:
        self.prepare_threshold = None
        self.adapters.register_loader("numeric", _NumberLoader)
        self._loader = Transformer(self)
        self._names: dict[tuple[bytes, tuple[int, ...]], bytes] = {}
        # A pooler answers the handshake itself, under a process id of its own. The next transaction may then run on
        # a server connection that lacks this one's prepared statements.
        self._direct = self.execute("SELECT pg_backend_pid()").fetchone() == (self.info.backend_pid,)

    def run(self, sql: bytes, parameters: Sequence[Any]) -> PGresult:
        values, types, formats = zip(*map(encode, parameters), strict=True) if parameters else ((), (), ())
        if self._direct and len(values) <= _MOST_PREPARED_VALUES:
            name = self._names.get((sql, types)) or self._prepare(sql, types)
            self.pgconn.send_query_prepared(name, values, formats, Format.BINARY)
        else:
            self.pgconn.send_query_params(sql, values, types, formats, Format.BINARY)
        return self._answer()

    def run_script(self, sql: str) -> PGresult:
        """Any number of statements in one round trip. Returns the result of the last."""
        self.pgconn.send_query(sql.encode())
        return self._answer()

    def rows_of(self, result: PGresult) -> list[Row]:
        self._loader.set_pgresult(result)
        rows = self._loader.load_rows(0, result.ntuples, tuple)
        result.clear()
        return rows

    def _prepare(self, sql: bytes, types: tuple[int, ...]) -> bytes:
        if len(self._names) >= _MOST_PREPARED:
            self.run_script("DEALLOCATE ALL")
            self._names.clear()
        name = b"s%d" % len(self._names)
        self.pgconn.send_prepare(name, sql, types)
        self._answer()
        self._names[sql, types] = name
        return name

    def _answer(self) -> PGresult:
        results: list[PGresult] = self.wait(execute(self.pgconn))
        for result in results:
            if result.status == ExecStatus.FATAL_ERROR:
                error = psycopg.errors.error_from_result(result)
                if isinstance(error, psycopg.errors.ProgramLimitExceeded):
                    raise Invalid("A name or key is too long for PostgreSQL to index. Use a shorter one.") from error
                raise error if error.sqlstate else psycopg.OperationalError(str(error))
        return results[-1]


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
        return self.connection.rows_of(self.connection.run(query.sql, query.arguments(parameters)))

    def execute(self, sql: str, *parameters: Any) -> int:
        query = dialect.query(sql)
        changed = self.connection.run(query.sql, query.arguments(parameters)).command_tuples or 0
        self.changed += changed
        return changed

    def execute_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        for row in rows:
            self.execute(sql, *row)
