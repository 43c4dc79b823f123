"""The vectors of an index's rows. Their signs are always at hand, and the rest is read when a search needs it.

A million passages have 48 MB of signs with the default model, against 384 MB of vectors and 1 GB of word vectors.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memhold.engine.index.columns import Columns
from memhold.engine.index.memory_table import Rows
from memhold.engine.index.scratch import Placement
from memhold.storage.interface import Tx
from memhold.storage.vault import search

# A block of rows and its working arrays fit the processor's cache.
_ROWS_A_BLOCK = 32_768
# The bits that differ in so many machine words can be counted in a byte.
_WORDS_A_BYTE = 3
_RECENT_BYTES = 2 << 20
_ENTRY_BYTES = 120


class Vectors:
    """All of one model. Methods take rows with their passages' `ids`, and a row without a vector has zeros."""

    def __init__(self, model: str, dimensions: int, placement: Placement) -> None:
        self.dimensions, self._placement = dimensions, placement
        self.columns = Columns({f"signs {word}": np.uint64 for word in range(-(-dimensions // 64))}, placement)
        self._signs: list[NDArray[np.uint64]] = []
        self._all: NDArray[np.int8] | None = np.zeros((0, dimensions), np.int8)
        self._recent = _Recent(lambda tx, ids: search.vectors(tx, model, ids))
        self._recent_words = _Recent(lambda tx, ids: search.word_vectors(tx, model, ids))

    @property
    def heap_bytes(self) -> int:
        """Apart from `columns`."""
        return (0 if self._all is None else self._all.nbytes) + self._recent.nbytes + self._recent_words.nbytes

    def resize(self, size: int) -> None:
        self._signs = list(self.columns.resize(size).values())
        if size * self.dimensions > self._placement.vectors_up_to:
            self._all = None
        elif self._all is not None and size > len(self._all):
            self._all = np.pad(self._all, ((0, size + size // 4 + 16 - len(self._all)), (0, 0)))

    def put(self, rows: Rows, stored: Sequence[bytes]) -> None:
        vectors = np.frombuffer(b"".join(stored), np.int8).reshape(len(stored), self.dimensions)
        for column, words in zip(self._signs, _sign_words(vectors).T, strict=True):
            column[rows] = words
        if self._all is not None:
            self._all[rows] = vectors

    def erase(self, rows: Rows) -> None:
        self.put(rows, [bytes(self.dimensions)] * len(rows))
        self.forget_recent()

    def forget_recent(self) -> None:
        self._recent.clear()
        self._recent_words.clear()

    def of(self, tx: Tx, rows: Rows, ids: NDArray[np.int64]) -> NDArray[np.int8]:
        if self._all is not None:
            return self._all.take(rows, axis=0)
        nothing = bytes(self.dimensions)
        joined = b"".join([stored or nothing for stored in self._recent.get(tx, ids.tolist())])
        return np.frombuffer(joined, np.int8).reshape(len(rows), self.dimensions)

    def words(self, tx: Tx, ids: NDArray[np.int64]) -> list[bytes]:
        """For each passage, a sign bit for each dimension of each of its words."""
        return self._recent_words.get(tx, ids.tolist())

    def differing_signs(self, vector: NDArray[Any]) -> NDArray[np.uint16]:
        """For every row, in how many dimensions its sign is not that of `vector`."""
        pairs, size = list(zip(self._signs, _sign_words(vector[None])[0], strict=True)), len(self._signs[0])
        differing = np.zeros(size, np.uint16)
        for first in range(0, size, _ROWS_A_BLOCK):
            block = slice(first, first + _ROWS_A_BLOCK)
            counts = [np.bitwise_count(column[block] ^ word) for column, word in pairs]
            for k in range(0, len(counts), _WORDS_A_BYTE):
                differing[block] += sum(counts[k + 1 : k + _WORDS_A_BYTE], counts[k])
        return differing


class _Recent:
    """What was lately read, by passage id. A passage's vectors never change once it has them."""

    def __init__(self, read: Callable[[Tx, Sequence[int]], Mapping[int, bytes]]) -> None:
        self._read = read
        self.clear()

    def clear(self) -> None:
        self._kept: dict[int, bytes] = {}
        self.nbytes = 0

    def get(self, tx: Tx, ids: Sequence[int]) -> list[bytes]:
        """Empty for a passage that has none yet."""
        kept = self._kept
        if missing := [number for number in ids if number not in kept]:
            read = self._read(tx, missing)
            kept.update(read)
            self.nbytes += sum(map(len, read.values())) + _ENTRY_BYTES * len(read)
            if self.nbytes > _RECENT_BYTES:
                self.clear()
        return [kept.get(number, b"") for number in ids]


def _sign_words(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    """The signs of each vector, 64 to a machine word."""
    packed = np.packbits(vectors > 0, axis=1)
    if spare := -packed.shape[1] % 8:
        packed = np.pad(packed, ((0, 0), (0, spare)))
    return packed.view(np.uint64)
