"""One open SQLite file: a writer, and readers that never wait for it."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import apsw

from memhold.clock import Clock, system_clock
from memhold.storage.schema import Kind
from memhold.storage.sqlite import outbox, tables
from memhold.storage.sqlite.connection import (
    BUSY_SECONDS,
    FAULTS,
    Damaged,
    SqliteTx,
    StorageFault,
    connect,
    connect_unchanging,
    explain,
)
from memhold.storage.sqlite.frozen import FrozenFile
from memhold.storage.sqlite.migrations import migrate

log = logging.getLogger(__name__)

WRITE_WAIT_SECONDS = 30
LAZY_WAIT_SECONDS = 0.5
FREEZE_WAIT_SECONDS = 600
SCRUB_WAIT_SECONDS = 2
IDLE_READERS = 2
SUFFIXES = ("", "-wal", "-shm")
_CHECKPOINT_WAIT_MS = 500


class ScrubPostponed(StorageFault):
    """The file will scrub itself when the copy that is reading it ends."""


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def disk_faults() -> Iterator[None]:
    try:
        yield
    except FAULTS as error:
        raise explain(error) from error
    except OSError as error:
        raise StorageFault(f"The server cannot write to its data folder: {error.strerror}.") from error


def create(path: Path, kind: Kind) -> None:
    """The file appears whole or not at all."""
    draft = path.with_suffix(".new")
    with disk_faults():
        delete(draft)
        draft.touch(mode=0o600)
        try:
            with closing(connect(draft)) as connection:
                migrate(connection, kind)
                with connection:
                    outbox.start_anew(SqliteTx(connection))
            put_in_place(draft, path)
        finally:
            delete(draft)


def put_in_place(draft: Path, path: Path) -> None:
    """Both files must be closed. Another database's log must never be found beside the new file."""
    with draft.open("rb") as written:
        os.fsync(written.fileno())
    for suffix in SUFFIXES[1:]:
        path.with_name(path.name + suffix).unlink(missing_ok=True)
    draft.rename(path)
    sync_folder(path.parent)


def delete(path: Path) -> None:
    for suffix in SUFFIXES:
        path.with_name(path.name + suffix).unlink(missing_ok=True)


@contextmanager
def peek(path: Path) -> Iterator[SqliteTx]:
    """One view of a file, which is not migrated."""
    with disk_faults(), closing(connect(path)) as connection:
        if connection.pragma("user_version") == 0:
            raise Damaged(f"{path.name} is empty or not memhold's. Restore it from a backup.")
        connection.execute("BEGIN")
        yield SqliteTx(connection)


def is_writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def is_whole(path: Path) -> bool:
    try:
        with closing(connect(path)) as connection:
            return bool(connection.pragma("user_version") and connection.pragma("integrity_check", 1) == "ok")
    except (apsw.CorruptError, apsw.NotADBError, apsw.SQLError):
        return False


class SqliteFile:
    """With `on_commit`, every write is also kept in the outbox, and `on_commit` is called unless the write is lazy."""

    def __init__(
        self, path: Path, kind: Kind, clock: Clock = system_clock, on_commit: Callable[[], None] | None = None
    ) -> None:
        self.path = path
        self.clock = clock
        self._on_commit = on_commit
        self._write_lock = threading.Lock()
        self._freeze_lock = threading.Lock()
        self._scrub_wanted = False
        self.closing = threading.Event()  # ends a copy early, so that closing need not wait for it
        self._readers: list[apsw.Connection] = []
        self._read_only = not is_writable(path)
        self._connect = connect_unchanging if self._read_only and not os.path.exists(f"{path}-wal") else connect
        with disk_faults():
            self._writer = self._connect(path)
            try:
                if self._writer.pragma("user_version") == 0:
                    raise Damaged(f"The {kind} file is empty or not memhold's. Restore it from a backup.")
                migrate(self._writer, kind)
                self._tables = tables.replicated(self._writer)
                self._note_unrecorded_changes()
            except BaseException:
                self._writer.close()
                raise

    def needs_reopening(self) -> bool:
        """SQLite never writes through a connection that was opened while its file was read-only."""
        return self._read_only and is_writable(self.path)

    @contextmanager
    def read(self) -> Iterator[SqliteTx]:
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
    def write(self, *, lazy: bool = False) -> Iterator[SqliteTx]:
        changes = b""
        with self._locked(LAZY_WAIT_SECONDS if lazy else WRITE_WAIT_SECONDS), self._transaction(sync=not lazy) as tx:
            if self._on_commit is None:
                yield tx
            else:
                with outbox.recording(self._writer, self._tables) as session:
                    yield tx
                    changes = session.patchset()
                if changes:
                    outbox.append(tx, self.clock(), "lazy" if lazy else "change", changes)
        if changes and not lazy and self._on_commit:
            self._on_commit()
        for callback in tx.callbacks:
            callback()

    @contextmanager
    def bookkeeping(self, *, sync: bool = True) -> Iterator[SqliteTx]:
        """A write that is not recorded, for the outbox and its state alone."""
        with self._locked(WRITE_WAIT_SECONDS), self._transaction(sync=sync) as tx:
            yield tx

    @contextmanager
    def pinned(self) -> Iterator[tuple[SqliteTx, outbox.Commit | None]]:
        """A view, and the commit that it ends with. That is None if the view is exactly what was last uploaded."""
        with ExitStack() as stack:
            with self._locked(WRITE_WAIT_SECONDS):
                with self._transaction(sync=True) as tx:
                    cut = outbox.cut(tx, self.clock())
                view = stack.enter_context(self.read())
                outbox.state(view)  # a view is fixed by its first read
            yield view, cut

    @contextmanager
    def frozen(
        self, prepare: Callable[[SqliteTx], object] | None = None, timeout: float = FREEZE_WAIT_SECONDS
    ) -> Iterator[FrozenFile]:
        """The file's bytes as they are now, for one caller at a time. `prepare` makes the last write that they hold."""
        if not self._freeze_lock.acquire(timeout=timeout):
            raise StorageFault("Another copy of this database is still being made. Try again.")
        try:
            # A new connection has cached no page, so a check of the file reads what is on the disk.
            with disk_faults(), closing(self._connect(self.path)) as connection:
                view = SqliteTx(connection)
                for _ in self._tries_to_checkpoint("A long read keeps the database from being copied. Try again."):
                    with self._locked(WRITE_WAIT_SECONDS):
                        if prepare:
                            with self._transaction(sync=True) as tx:
                                prepare(tx)
                        if self._checkpoint("FULL"):
                            connection.execute("BEGIN")
                            view.value("PRAGMA user_version")  # a view is fixed by its first read
                            break
                with closing(FrozenFile(self.path, view, self.closing)) as frozen:
                    yield frozen
        finally:
            self._freeze_lock.release()
            if self._scrub_wanted:
                try:
                    self.scrub()
                except StorageFault as error:
                    log.warning("Deleted text may remain in %s: %s", self.path.name, error.message)

    def scrub(self) -> None:
        """Deleted rows are zeroed in place, but older copies of their pages stay until a checkpoint empties the log."""
        self._scrub_wanted = True
        if not self._freeze_lock.acquire(timeout=SCRUB_WAIT_SECONDS):
            raise ScrubPostponed("A backup is reading the file. The traces are cleared as soon as it ends.")
        try:
            self._scrub_wanted = False
            for _ in self._tries_to_checkpoint("It is deleted, but a long read kept its traces in the log."):
                with self._locked(WRITE_WAIT_SECONDS):
                    if self._checkpoint("TRUNCATE"):
                        break
        finally:
            self._freeze_lock.release()

    def close(self) -> None:
        while self._readers:
            self._readers.pop().close()
        with self._write_lock:
            self._writer.close()

    def _tries_to_checkpoint(self, failure: str) -> Iterator[None]:
        """Readers of older pages block a checkpoint. The pause between tries lets other writers in."""
        deadline = time.monotonic() + WRITE_WAIT_SECONDS
        while time.monotonic() < deadline:
            yield
            time.sleep(0.2)
        raise StorageFault(failure)

    def _checkpoint(self, mode: str) -> bool:
        """Whether the whole log is now in the main file. The caller holds the write lock."""
        if self._connect is connect_unchanging:
            return True
        self._writer.set_busy_timeout(_CHECKPOINT_WAIT_MS)
        try:
            return not self._writer.execute(f"PRAGMA wal_checkpoint({mode})").fetchall()[0][0]
        finally:
            self._writer.set_busy_timeout(BUSY_SECONDS * 1000)

    @contextmanager
    def _locked(self, timeout: float) -> Iterator[apsw.Connection]:
        if not self._write_lock.acquire(timeout=timeout):
            raise StorageFault("Nothing was changed: the database is busy. Try again.")
        try:
            yield self._writer
        except FAULTS as error:
            raise explain(error) from error
        finally:
            self._write_lock.release()

    @contextmanager
    def _transaction(self, *, sync: bool) -> Iterator[SqliteTx]:
        connection = self._writer
        try:
            if not sync:
                connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("BEGIN IMMEDIATE")
            yield SqliteTx(connection)
            connection.execute("COMMIT")
        finally:
            if connection.in_transaction:
                connection.execute("ROLLBACK")
            if not sync:
                connection.execute("PRAGMA synchronous = FULL")

    def _note_unrecorded_changes(self) -> None:
        """Asks for a snapshot after changes that no outbox records: a migration, or writes while no bucket is set."""
        view = SqliteTx(self._writer)
        state, shape = outbox.state(view), tables.shape(self._writer)
        in_step = state.head is not None and not outbox.has_break(view)
        if state.shape != shape or (self._on_commit is None and in_step):
            with self.bookkeeping() as tx:
                outbox.append(tx, self.clock(), "break")
                outbox.set_state(tx, shape=shape)

    def _take_reader(self) -> apsw.Connection:
        try:
            return self._readers.pop()
        except IndexError:
            connection = self._connect(self.path)
            connection.pragma("query_only", True)
            return connection

    def _return_reader(self, connection: apsw.Connection) -> None:
        if connection.in_transaction:
            connection.execute("ROLLBACK")
        if len(self._readers) < IDLE_READERS:
            self._readers.append(connection)
        else:
            connection.close()
