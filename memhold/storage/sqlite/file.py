"""One open SQLite file: a writer, and readers that never wait for it."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from memhold.storage.interface import Tx
from memhold.storage.schema import Kind
from memhold.storage.sqlite.connection import FAULTS, Damaged, SqliteTx, StorageFault, connect, explain
from memhold.storage.sqlite.migrations import migrate

WRITE_WAIT_SECONDS = 30
LAZY_WAIT_SECONDS = 0.5
IDLE_READERS = 2


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def create(path: Path, kind: Kind) -> None:
    """The file appears whole or not at all."""
    draft = path.with_suffix(".new")
    try:
        delete(draft)
        draft.touch(mode=0o600)
        with closing(connect(draft)) as connection:
            migrate(connection, kind)
        draft.rename(path)
        sync_folder(path.parent)
    except FAULTS as error:
        raise explain(error) from error
    except OSError as error:
        raise StorageFault(f"The server cannot write to its data folder: {error.strerror}.") from error


def delete(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


class SqliteFile:
    def __init__(self, path: Path, kind: Kind) -> None:
        self.path = path
        self._write_lock = threading.Lock()
        self._readers: list[apsw.Connection] = []
        try:
            self._writer = connect(path)
            try:
                if self._writer.pragma("user_version") == 0:
                    raise Damaged(f"The {kind} file is empty or not memhold's. Restore it from a backup.")
                migrate(self._writer, kind)
            except BaseException:
                self._writer.close()
                raise
        except FAULTS as error:
            raise explain(error) from error

    @contextmanager
    def read(self) -> Iterator[Tx]:
        try:
            connection = self._take_reader()
            try:
                connection.execute("BEGIN")
                yield SqliteTx(connection)
            finally:
                self._return_reader(connection)
        except FAULTS as error:
            raise explain(error) from error

    @contextmanager
    def write(self, *, lazy: bool = False) -> Iterator[Tx]:
        with self._turn(LAZY_WAIT_SECONDS if lazy else WRITE_WAIT_SECONDS) as connection:
            tx = SqliteTx(connection)
            try:
                if lazy:
                    connection.execute("PRAGMA synchronous = NORMAL")
                connection.execute("BEGIN IMMEDIATE")
                yield tx
                connection.execute("COMMIT")
            finally:
                if connection.in_transaction:
                    connection.execute("ROLLBACK")
                if lazy:
                    connection.execute("PRAGMA synchronous = FULL")
        for callback in tx.callbacks:
            callback()

    def scrub(self) -> None:
        """Deleted rows are zeroed in place, but older copies of their pages stay in the WAL until it is cut."""
        deadline = time.monotonic() + WRITE_WAIT_SECONDS
        with self._turn(WRITE_WAIT_SECONDS) as connection:
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                if time.monotonic() > deadline:
                    raise StorageFault("It is deleted, but a long read kept its traces in the log. They go shortly.")
                time.sleep(0.05)

    def close(self) -> None:
        while self._readers:
            self._readers.pop().close()
        with self._write_lock:
            self._writer.close()

    @contextmanager
    def _turn(self, patience: float) -> Iterator[apsw.Connection]:
        if not self._write_lock.acquire(timeout=patience):
            raise StorageFault("Nothing was changed: the database is busy. Try again.")
        try:
            yield self._writer
        except FAULTS as error:
            raise explain(error) from error
        finally:
            self._write_lock.release()

    def _take_reader(self) -> apsw.Connection:
        try:
            return self._readers.pop()
        except IndexError:
            connection = connect(self.path)
            connection.pragma("query_only", True)
            return connection

    def _return_reader(self, connection: apsw.Connection) -> None:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        if len(self._readers) < IDLE_READERS:
            self._readers.append(connection)
        else:
            connection.close()
