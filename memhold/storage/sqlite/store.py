"""The data folder: `accounts.sqlite`, and `vaults/TENANT_ID.sqlite` for each tenant."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memhold.storage.accounts import erasures
from memhold.storage.interface import CopyState, Database, Tx
from memhold.storage.sqlite import file
from memhold.storage.sqlite.connection import StorageFault, check_version
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.open_files import OpenFiles
from memhold.storage.vault import memories

ACCOUNTS = "accounts"
OPEN_FILES = 64


class SqliteStore:
    """The caller holds the folder's lock (see `folder_lock`), and opens the store after any fork."""

    def __init__(self, folder: Path, open_files: int = OPEN_FILES) -> None:
        check_version()
        self.folder = folder
        self.files = OpenFiles(self._open, open_files)
        self.generations: Counter[str] = Counter()
        self.accounts: Database = _Handle(self, ACCOUNTS)
        (folder / "vaults").mkdir(mode=0o700, parents=True, exist_ok=True)
        if not self.path(ACCOUNTS).exists():
            file.create(self.path(ACCOUNTS), "accounts")
        with self.accounts.read():
            pass

    def path(self, name: str) -> Path:
        return self.folder / ("accounts.sqlite" if name == ACCOUNTS else f"vaults/{name}.sqlite")

    def vault(self, tenant_id: str) -> Database:
        return _Handle(self, tenant_id)

    def create_vault(self, tenant_id: str) -> None:
        file.create(self.path(tenant_id), "vault")

    def delete_vault(self, tenant_id: str) -> None:
        with self.files.closed(tenant_id):
            file.delete(self.path(tenant_id))

    def fault(self) -> str | None:
        probe = self.folder / "write-probe"
        try:
            probe.write_bytes(bytes(65536))
            probe.unlink(missing_ok=True)
        except OSError as error:
            return f"the data folder takes no writes: {error.strerror}"
        return None

    def close(self) -> None:
        self.files.close()

    def _open(self, name: str) -> SqliteFile:
        if name == ACCOUNTS:
            return SqliteFile(self.path(name), "accounts")
        if not self.path(name).exists():
            raise StorageFault("This team's vault is missing from the data folder. Ask the operator to restore it.")
        vault = SqliteFile(self.path(name), "vault")
        try:
            self._apply_erasures(name, vault)
        except BaseException:
            vault.close()
            raise
        return vault

    def _apply_erasures(self, tenant_id: str, vault: SqliteFile) -> None:
        """The file may be older than an erasure: restored, copied back by hand, or cut off by a crash."""
        with self.accounts.read() as tx:
            erased = erasures.of_tenant(tx, tenant_id)
        if erased:
            with vault.write() as tx:
                found = memories.erase_again(tx, erased)
            if found:
                vault.scrub()


class _Handle:
    def __init__(self, store: SqliteStore, name: str) -> None:
        self._store = store
        self._name = name

    @property
    def generation(self) -> int:
        return self._store.generations[self._name]

    @contextmanager
    def read(self) -> Iterator[Tx]:
        with self._store.files.lease(self._name) as opened, opened.read() as tx:
            yield tx

    @contextmanager
    def write(self, *, lazy: bool = False) -> Iterator[Tx]:
        with self._store.files.lease(self._name) as opened, opened.write(lazy=lazy) as tx:
            yield tx

    def await_copy(self) -> str | None:
        return None

    def copy_state(self) -> CopyState | None:
        return None

    def scrub(self) -> None:
        with self._store.files.lease(self._name) as opened:
            opened.scrub()
