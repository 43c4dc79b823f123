"""Arrays that grow together: in the heap while they are small, and then in a mapped file.

The system can take a file's pages back when memory is short, and so can `release`. Reading them again costs
milliseconds, where building a large vault's index again costs seconds.
"""

import logging
import mmap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from memhold.engine.index import scratch
from memhold.engine.index.scratch import Placement

log = logging.getLogger(__name__)

_ZEROS_A_WRITE = 1 << 20


class Columns:
    def __init__(self, types: Mapping[str, DTypeLike], placement: Placement) -> None:
        self._placement = placement
        self._buffers: dict[str, NDArray[Any]] = {name: np.zeros(0, dtype) for name, dtype in types.items()}
        self._row_bytes = sum(buffer.itemsize for buffer in self._buffers.values())
        self._size = self._capacity = 0
        self._map: mmap.mmap | None = None

    @property
    def heap_bytes(self) -> int:
        return 0 if self._map else self._capacity * self._row_bytes

    @property
    def mapped_bytes(self) -> int:
        return self._size * self._row_bytes if self._map else 0

    def resize(self, size: int) -> dict[str, NDArray[Any]]:
        """Returns the arrays, which replace those returned before. New rows are zero."""
        if size > self._capacity:
            self._move(size)
        self._size = size
        return {name: buffer[:size] for name, buffer in self._buffers.items()}

    def release(self) -> None:
        """Gives a file's pages back to the system. The arrays keep their values."""
        if self._map:
            self._map.madvise(mmap.MADV_DONTNEED)

    def flush(self) -> None:
        if self._map:
            self._map.flush()

    def _move(self, size: int) -> None:
        # A file's spare room takes no memory. A multiple of 64 rows keeps every array aligned.
        capacity, mapping = (2 * size | 63) + 1, None
        if size * self._row_bytes > self._placement.mapped_from:
            mapping = _map_zeros(self._placement.folder, capacity * self._row_bytes)
        if mapping is None:
            capacity = size + size // 4 + 16
        offset, moved = 0, {}
        for name, old in self._buffers.items():
            new = np.frombuffer(mapping, old.dtype, capacity, offset) if mapping else np.zeros(capacity, old.dtype)
            new[: self._size] = old[: self._size]
            moved[name], offset = new, offset + new.nbytes
            self.release()
        self._buffers, self._capacity, self._map = moved, capacity, mapping


def _map_zeros(folder: Path | None, size: int) -> mmap.mmap | None:
    """None on a full or read-only disk, which must not stop reading."""
    try:
        with scratch.new_file(folder, size) as file:
            # Storing to a hole in a mapped file ends the process if the disk has filled, so the file gets no holes.
            for written in range(0, size, _ZEROS_A_WRITE):
                file.write(bytes(min(_ZEROS_A_WRITE, size - written)))
            file.flush()
            return mmap.mmap(file.fileno(), size)
    except OSError as error:
        log.warning("a large search index stays in memory, since no file can hold it: %s", error)
        return None
