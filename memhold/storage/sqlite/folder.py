"""Where things lie in the data folder. A database is named `accounts`, or by its tenant's id."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from memhold.clock import iso
from memhold.storage.schema import Kind
from memhold.storage.sqlite import file

ACCOUNTS = "accounts"
# Kept free, up to a twentieth of the disk, so that people can still sign in, revoke and erase.
RESERVE_BYTES = 20 << 20


def has_room(folder: Path, size: int = 0) -> bool:
    """Whether `size` more bytes would leave the reserve free."""
    with file.disk_faults():
        disk = shutil.disk_usage(folder)
    return disk.free - size >= min(RESERVE_BYTES, disk.total // 20)


def kind_of(name: str) -> Kind:
    return "accounts" if name == ACCOUNTS else "vault"


@dataclass(frozen=True)
class DataFolder:
    root: Path

    def prepare(self) -> None:
        """The caller holds the folder's lock, so any scratch file is a crash's leftover."""
        with file.disk_faults():
            (self.root / "vaults").mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.rmtree(self.root / "scratch", ignore_errors=True)

    def path(self, name: str) -> Path:
        return self.root / ("accounts.sqlite" if name == ACCOUNTS else f"vaults/{name}.sqlite")

    def tombstone(self, tenant_id: str) -> Path:
        """Exists from a vault's deletion until its copies are gone too."""
        return self.root / f"vaults/{tenant_id}.deleted"

    def vaults(self, suffix: str = ".sqlite") -> list[str]:
        try:
            names = os.listdir(self.root / "vaults")
        except OSError:
            return []
        return sorted(name.removesuffix(suffix) for name in names if name.endswith(suffix))

    def fingerprint(self, tenant_id: str) -> str | None:
        """Changes whenever a vault is written or replaced. None if it is missing, or has a log beside it."""
        path = f"{self.root}/vaults/{tenant_id}.sqlite"  # a Path would cost more than the two system calls
        if os.path.exists(f"{path}-wal"):
            return None
        try:
            found = os.stat(path)
        except OSError:
            return None
        return f"{found.st_ino}.{found.st_size}.{found.st_mtime_ns}"

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """An unused path on the same disk, cleared afterwards."""
        path = self.root / "scratch" / f"{secrets.token_hex(8)}.sqlite"
        with file.disk_faults():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                yield path
            finally:
                file.delete(path)

    def set_aside(self, name: str, reason: str, now: float) -> Path:
        """Moves a closed database, with its log, to where the operator can find it."""
        stamp = iso(int(now)).replace(":", "")
        source, target = self.path(name), self.root / f"set-aside/{name}.{stamp}.{secrets.token_hex(2)}.{reason}.sqlite"
        target.parent.mkdir(mode=0o700, exist_ok=True)
        # The log is copied first and removed last: a crash must not leave the database in place without it.
        if os.path.exists(f"{source}-wal"):
            shutil.copy2(f"{source}-wal", f"{target}-wal")
        source.rename(target)
        file.delete(source)
        file.sync_folder(target.parent)
        return target

    def aside(self, name: str = "*") -> list[Path]:
        return sorted((self.root / "set-aside").glob(f"{name}.*.sqlite"))
