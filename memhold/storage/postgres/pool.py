"""A node's connections, and what it does when the database goes away."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg.pq import TransactionStatus
from psycopg_pool import ConnectionPool, PoolTimeout

from memhold.storage.interface import Row
from memhold.storage.postgres.connection import (
    AWAY,
    FAULTS,
    STATEMENT_SECONDS,
    Connection,
    DatabaseFault,
    cause_of,
    options,
)

log = logging.getLogger(__name__)

ANSWER_SECONDS = 5.0
# Once the database is known to be away, calls are refused quickly, so that they do not pile up on the threads.
_AWAY_SECONDS = 0.3


class Pool:
    def __init__(self, url: str, size: int) -> None:
        self._away = False
        self._pool = ConnectionPool(
            connection_class=Connection,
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
    def transaction(self, opening: str, wait: float = 0) -> Iterator[tuple[Connection, Row]]:
        """`opening` begins it, may wait that long for a lock, and ends in a SELECT, whose row is passed on.

        What the caller does not commit is rolled back.
        """
        try:
            connection, row = self._begin(opening, wait)
            try:
                yield connection, row
            finally:
                self._release(connection)
        except FAULTS as error:
            raise DatabaseFault(cause_of(error)) from error

    def _begin(self, opening: str, wait: float, *, again: bool = True) -> tuple[Connection, Row]:
        try:
            connection = self._pool.getconn(_AWAY_SECONDS if self._away else ANSWER_SECONDS)
        except PoolTimeout:
            self._note(away=True)
            raise
        try:
            connection.patience = wait + ANSWER_SECONDS
            row = connection.rows_of(connection.run_script(opening))[0]
        except BaseException as error:
            demoted = isinstance(error, psycopg.errors.ReadOnlySqlTransaction)
            lost = demoted or (isinstance(error, psycopg.OperationalError) and cause_of(error) == AWAY)
            if lost:
                connection.close()
                self._pool.drain()  # the others lead to the same server
            self._release(connection)
            if lost and again:
                return self._begin(opening, wait, again=False)
            raise
        connection.patience = STATEMENT_SECONDS
        self._note(away=False)
        return connection, row

    def _release(self, connection: Connection) -> None:
        try:
            if connection.pgconn.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
                connection.patience = ANSWER_SECONDS
                connection.run_script("ROLLBACK")
        except psycopg.Error:
            pass
        if connection.pgconn.transaction_status != TransactionStatus.IDLE:
            connection.close()
        self._pool.putconn(connection)

    def _note(self, *, away: bool) -> None:
        if away != self._away:
            self._away = away
            log.log(logging.ERROR if away else logging.WARNING, "The database is %s.", "away" if away else "back")


def _configure(connection: Connection) -> None:
    connection.patience = ANSWER_SECONDS
    connection.configure()
