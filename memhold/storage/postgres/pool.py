"""A node's connections, and what it does when the database cannot be reached."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import psycopg
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolTimeout

from memhold.storage.interface import Row
from memhold.storage.postgres.connection import (
    FAULTS,
    STATEMENT_SECONDS,
    UNREACHABLE,
    Connection,
    DatabaseFault,
    cause_of,
    options,
)

log = logging.getLogger(__name__)

ANSWER_SECONDS = 5.0
# During a known outage a call waits only this long, so that calls do not pile up on the threads.
_OUTAGE_WAIT_SECONDS = 0.5


class Pool:
    def __init__(self, url: str, size: int) -> None:
        self._unreachable = False
        note = self._record_attempt

        class Reporting(Connection):
            @classmethod
            def connect(cls, conninfo: str = "", **given: Any) -> Self:
                try:
                    connection = super().connect(conninfo, **given)
                except psycopg.Error as error:
                    note(" ".join(str(error).split()))
                    raise
                note(None)
                return connection

        # The pool's own log would repeat, for each attempt, what `_record_attempt` says once.
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            connection_class=Reporting,
            kwargs=options(url),
            configure=_configure,
            min_size=2,
            max_size=size,
            name="memhold",
            open=True,
            # Each call that finds no connection starts a new attempt, so recovery never waits out a long back-off.
            reconnect_timeout=0.5,
        )

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def transaction(self, begin_sql: str, wait: float = 0) -> Iterator[tuple[Connection, Row]]:
        """`begin_sql` begins it, may wait `wait` seconds for a lock, and ends in a SELECT, whose row is yielded.

        What the caller does not commit is rolled back.
        """
        try:
            connection, row = self._begin(begin_sql, wait)
            try:
                yield connection, row
            finally:
                self._release(connection)
        except FAULTS as error:
            raise DatabaseFault(cause_of(error)) from error

    def _begin(self, begin_sql: str, wait: float, *, retry: bool = True) -> tuple[Connection, Row]:
        connection = self._take()
        try:
            connection.answer_timeout = wait + ANSWER_SECONDS
            row = connection.run_script(begin_sql).fetchall()[0]
        except BaseException as error:
            demoted = isinstance(error, psycopg.errors.ReadOnlySqlTransaction)
            lost = demoted or (isinstance(error, psycopg.OperationalError) and cause_of(error) == UNREACHABLE)
            if lost:
                connection.close()
                self._pool.drain()  # the others lead to the same server
            self._release(connection)
            if lost and retry:
                return self._begin(begin_sql, wait, retry=False)
            raise
        connection.answer_timeout = STATEMENT_SECONDS
        return connection, row

    def _take(self) -> Connection:
        deadline = time.monotonic() + ANSWER_SECONDS
        while True:
            try:
                return self._pool.getconn(_OUTAGE_WAIT_SECONDS)
            except PoolTimeout:
                if self._unreachable:
                    raise
                if time.monotonic() > deadline:
                    raise DatabaseFault("no connection to the database came free") from None

    def _release(self, connection: Connection) -> None:
        try:
            if connection.info.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
                connection.answer_timeout = ANSWER_SECONDS
                connection.run_script("ROLLBACK")
        except psycopg.Error:
            pass
        if connection.info.transaction_status != TransactionStatus.IDLE:
            connection.close()
        self._pool.putconn(connection)

    def _record_attempt(self, refusal: str | None) -> None:
        """Logs when connecting starts to fail, and when it works again."""
        if refusal and not self._unreachable:
            log.error("The database takes no connections: %s", refusal)
        elif self._unreachable and not refusal:
            log.warning("The database takes connections again.")
        self._unreachable = bool(refusal)


def _configure(connection: Connection) -> None:
    connection.answer_timeout = ANSWER_SECONDS
    connection.configure()
