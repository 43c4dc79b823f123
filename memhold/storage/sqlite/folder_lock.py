"""Gives one process the data folder: a server, a restore or a migration."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import portalocker

from memhold.errors import CannotStart

# A killed server's worker needs a moment to notice and let go.
_TIMEOUT_SECONDS = 3


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Forked workers share the lock, and the system releases it when the last of them ends.

    What root writes meanwhile is given to the folder's owner at the end. A platform's console is often root, and the
    server, which is not, could not open those files.
    """
    try:
        owner = next(path for path in (folder, *folder.absolute().parents) if path.exists()).stat()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock_file = portalocker.Lock(folder / "lock", timeout=_TIMEOUT_SECONDS, check_interval=0.05).acquire()
    except portalocker.AlreadyLocked:
        raise CannotStart(
            f"Another memhold server is already using {folder}. Stop it, or set MEMHOLD_DATA to another folder."
        ) from None
    except portalocker.LockException as error:
        raise CannotStart(f"MEMHOLD_DATA: the file system of {folder} has no file locks.") from error
    except OSError as error:
        raise CannotStart(f"MEMHOLD_DATA: cannot write to {folder}: {error.strerror}.") from error
    # The file is closed and never unlocked: a worker that unlocked it would do so for every process that shares it.
    with lock_file:
        try:
            yield
        finally:
            if os.geteuid() == 0 and owner.st_uid != 0:
                _hand_over(folder, owner.st_uid, owner.st_gid)


def _hand_over(folder: Path, user: int, group: int) -> None:
    """Follows no link, symbolic or hard, since one could lead out of the folder."""
    for _, _, names, descriptor in os.fwalk(folder.resolve()):
        with suppress(OSError):  # a file may be gone by now, or its file system may have no owners
            if os.fstat(descriptor).st_uid == 0:
                os.fchown(descriptor, user, group)
        for name in names:
            with suppress(OSError):
                found = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                if found.st_uid == 0 and found.st_nlink == 1:
                    os.chown(name, user, group, dir_fd=descriptor, follow_symlinks=False)
