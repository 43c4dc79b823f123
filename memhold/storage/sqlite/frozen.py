"""Reads a live database file byte for byte, so that a snapshot or a backup needs no scratch copy.

SQLite writes to the log (the WAL), and a checkpoint later moves those pages into the main file. It never moves a page
that is newer than an open read transaction. So if a read begins when the whole log has been moved, the main file is a
complete database, and stays unchanged until that read ends. Writes go on meanwhile, into the log.
See https://sqlite.org/wal.html#concurrency
"""

from collections.abc import Iterator
from pathlib import Path
from threading import Event

import apsw

from memhold.storage.sqlite.connection import Damaged, SqliteTx, StorageFault

# SQLite's own file layer reads at most 128 kB in one call.
_READ_BYTES = 64 << 10


class FrozenFile:
    """Made by `SqliteFile.frozen`. `view` sees the same rows as the bytes hold."""

    def __init__(self, path: Path, view: SqliteTx, interrupted: Event) -> None:
        self._interrupted = interrupted
        self.view = view
        self.size: int = view.value("PRAGMA page_count") * view.value("PRAGMA page_size")
        # Closing a descriptor from `open()` would drop every lock that this process holds on the file.
        # SQLite's file layer knows that: https://sqlite.org/howtocorrupt.html#posix_close_bug
        self._file = apsw.VFSFile("", str(path), [apsw.SQLITE_OPEN_MAIN_DB | apsw.SQLITE_OPEN_READONLY, 0])

    def check(self) -> None:
        """Raises `Damaged` for a file that a restore would refuse."""
        if self.view.value("PRAGMA integrity_check(1)") != "ok":
            raise Damaged("The database file is damaged: it fails SQLite's integrity check.")

    def pieces(self, size: int) -> Iterator[bytes]:
        for start in range(0, self.size, size):
            if self._interrupted.is_set():
                raise StorageFault("The database was closed while it was being copied. Try again.")
            end = min(start + size, self.size)
            offsets = range(start, end, _READ_BYTES)
            piece = b"".join(self._file.xRead(min(_READ_BYTES, end - offset), offset) for offset in offsets)
            if len(piece) != end - start:
                raise Damaged("The database file is damaged: it is shorter than its header says.")
            yield piece

    def close(self) -> None:
        self._file.xClose()
