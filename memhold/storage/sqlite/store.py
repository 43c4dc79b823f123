"""The store over a data folder. storage/replica/store.py extends it with a copy in a bucket."""

import logging
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import apsw

from memhold.clock import Clock, system_clock
from memhold.errors import CannotStart
from memhold.storage import audit
from memhold.storage.accounts import erasures
from memhold.storage.accounts.erasures import Erasures
from memhold.storage.interface import CopyState, Database, Tx
from memhold.storage.sqlite import file, outbox, restored
from memhold.storage.sqlite.connection import Damaged, SqliteTx, StorageFault, check_version
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS, DataFolder, has_room, kind_of
from memhold.storage.sqlite.open_files import OpenFiles

log = logging.getLogger(__name__)

# Each open file costs about 1.2 MB and up to 7 descriptors.
OPEN_FILES = 32


class SqliteStore:
    """The caller holds the folder's lock (see `folder_lock`), and opens the store after any fork."""

    def __init__(
        self, folder: Path, open_files: int = OPEN_FILES, clock: Clock = system_clock, backup_key: bytes | None = None
    ) -> None:
        check_version()
        self.backup_key = backup_key  # for encrypted backup files
        self.folder = DataFolder(folder)
        self.clock = clock
        self.files = OpenFiles(self._open, self._close_file, open_files, keep=ACCOUNTS)
        self.generations: Counter[str] = Counter()
        self.accounts: Database = _Handle(self, ACCOUNTS)
        self._aside_lock = threading.Lock()
        self._audit_head_at_start: int | None = None
        self.folder.prepare()
        self._start()

    def path(self, name: str) -> Path:
        return self.folder.path(name)

    def vault(self, tenant_id: str) -> Database:
        return _Handle(self, tenant_id)

    def create_vault(self, tenant_id: str) -> None:
        file.create(self.path(tenant_id), "vault")

    def delete_vault(self, tenant_id: str) -> None:
        with self.files.closed(tenant_id), file.disk_faults():
            for path in (self.path(tenant_id), *self.folder.aside(tenant_id)):
                file.delete(path)

    def fingerprint(self, tenant_id: str) -> str | None:
        return self.folder.fingerprint(tenant_id)

    def claim(self, job: str) -> AbstractContextManager[bool]:
        return nullcontext(True)

    def unembedded(self) -> list[str]:
        return []

    def fault(self) -> str | None:
        probe = self.folder.root / "write-probe"
        try:
            probe.write_bytes(bytes(65536))
        except OSError as error:
            return f"the data folder takes no writes: {error.strerror}"
        finally:
            with suppress(OSError):
                probe.unlink()
        for path in (self.path(ACCOUNTS), self.folder.root / "vaults"):
            if not file.is_writable(path):
                return f"the data folder takes no writes: {path.name} is missing or read-only"
        return None if self.has_room() else "the disk is full, but for a reserve"

    def has_room(self) -> bool:
        return has_room(self.folder.root)

    def close(self) -> None:
        self.files.close()

    def recorded_erasures(self, name: str) -> Erasures:
        if name == ACCOUNTS:
            return Erasures()
        with self.accounts.read() as tx:
            return erasures.recorded(tx, name)

    def check_writable(self) -> None:
        """Raises if this server may take no writes."""

    def mend(self, name: str) -> Damaged | None:
        """A read or write met a damaged page. Returns what to tell the caller instead, if it will be put right."""
        return None

    def await_copy(self, name: str) -> str | None:
        return None

    def copy_state(self, name: str) -> CopyState | None:
        return None

    def scrub(self, name: str) -> None:
        with self.files.lease(name) as opened:
            self._scrub(name, opened)

    @contextmanager
    def reading(self, name: str) -> Iterator[SqliteTx]:
        with self.lease(name) as opened, opened.read() as tx:
            yield tx

    @contextmanager
    def writing(self, name: str, *, lazy: bool) -> Iterator[SqliteTx]:
        if not lazy:
            self.check_writable()
        with self.lease(name) as opened, opened.write(lazy=lazy) as tx:
            yield tx

    @contextmanager
    def lease(self, name: str) -> Iterator[SqliteFile]:
        try:
            with self.files.lease(name) as opened:
                yield opened
        except Damaged as error:
            raise self.mend(name) or error from error.__cause__

    def create_accounts(self) -> None:
        if self.folder.vaults():
            raise CannotStart(
                f"{self.folder.root} holds vaults but no accounts.sqlite. Restore it: see `memhold backup restore`."
            )
        file.create(self.path(ACCOUNTS), "accounts")

    def _start(self) -> None:
        if not self.path(ACCOUNTS).exists():
            self.create_accounts()
        with self.accounts.read():
            pass

    def _open_file(self, name: str) -> SqliteFile:
        if not self.path(name).exists():
            raise StorageFault(
                f"The {kind_of(name)} file is missing from the data folder. Ask the operator to restore it."
            )
        return SqliteFile(self.path(name), kind_of(name), self.clock)

    def _close_file(self, name: str, opened: SqliteFile) -> None:
        opened.close()

    def _open(self, name: str) -> SqliteFile:
        """A vault may be older than an erasure: restored, copied back by hand, or cut off by a crash."""
        opened = self._open_file(name)
        try:
            if name != ACCOUNTS:
                self._erase_what_is_left(name, opened)
            elif self._audit_head_at_start is None:
                with opened.read() as tx:
                    self._audit_head_at_start = audit.head(tx)[0]
        except BaseException:
            opened.close()
            raise
        return opened

    def _erase_what_is_left(self, name: str, opened: SqliteFile) -> None:
        recorded = self.recorded_erasures(name)
        # A leaver's erasure that this server recorded may still be under way, and finishes by itself.
        earlier = [erasure for erasure in recorded.leavers if erasure.number <= (self._audit_head_at_start or 0)]
        if recorded.ids or earlier:
            with opened.write() as tx:
                found = restored.apply_erasures(tx, replace(recorded, leavers=earlier))
            if found:
                self._scrub(name, opened)

    def _scrub(self, name: str, opened: SqliteFile, through: int | None = None) -> None:
        """Commits after `through` are known to hold nothing that was deleted."""
        with opened.bookkeeping() as tx:
            outbox.forget_changes(tx, self.clock(), through)
        self.scrub_set_aside(name)
        opened.scrub()

    def scrub_set_aside(self, name: str) -> None:
        """An erasure outranks a file kept for the operator: one that is too damaged to edit is deleted."""
        if name == ACCOUNTS:
            return
        with self._aside_lock:
            for path in self.folder.aside(name):
                try:
                    changed_at = path.stat().st_mtime
                    if not file.is_whole(path):
                        raise Damaged("damaged")
                    with closing(SqliteFile(path, "vault", self.clock)) as aside, aside.bookkeeping() as tx:
                        restored.apply_erasures(tx, self.recorded_erasures(name), changed_at)
                        outbox.forget_changes(tx, self.clock())
                except FileNotFoundError:
                    continue  # the operator is clearing the folder
                except (Damaged, apsw.Error):
                    log.warning("Deleted %s, which was damaged and may have held an erased memory.", path)
                    file.delete(path)


class _Handle:
    def __init__(self, store: SqliteStore, name: str) -> None:
        self._store = store
        self._name = name

    @property
    def generation(self) -> int:
        return self._store.generations[self._name]

    def read(self) -> AbstractContextManager[Tx]:
        return self._store.reading(self._name)

    def write(self, *, lazy: bool = False) -> AbstractContextManager[Tx]:
        return self._store.writing(self._name, lazy=lazy)

    def await_copy(self) -> str | None:
        return self._store.await_copy(self._name)

    def copy_state(self) -> CopyState | None:
        return self._store.copy_state(self._name)

    def scrub(self) -> None:
        self._store.scrub(self._name)
