"""One server to a data folder."""

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memhold.errors import CannotStart

# A killed server's worker needs a moment to notice and let go.
_PATIENCE_SECONDS = 3


@contextmanager
def folder_lock(folder: Path) -> Iterator[None]:
    """Forked workers share the lock, and the system releases it when the last of them ends."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "lock").open("a")
    except OSError as error:
        raise CannotStart(f"MEMHOLD_DATA: cannot write to {folder}: {error.strerror}.") from error
    with lock:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise CannotStart(
                        f"Another memhold server is already using {folder}. Stop it, or set MEMHOLD_DATA to "
                        "another folder."
                    ) from None
                time.sleep(0.05)
        yield
