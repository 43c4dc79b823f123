"""The postings of a large vault's common terms, copied to a file in the background.

Among a million passages, a question's words have about 100,000 postings. The keyword index takes 20 ms to list them,
and this file less than one. It has no name, and lasts as long as the index. Its row numbers tell which words an
erased memory had, and are too scattered to clear, so it is encrypted with a key that is only ever in memory.
"""

import os
import weakref
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from numpy.typing import NDArray

from memhold.engine import analyzer
from memhold.engine.index import scratch
from memhold.engine.index.postings import Postings, counted, parse_ids
from memhold.storage.interface import Tx
from memhold.storage.vault import search, search_postings

_SAMPLE = 8000
_MOST_TERMS = 10_000
_TERM_BYTES = 400
_OCCURRENCE_BYTES = 5
_NONCE_BYTES, _TAG_BYTES = 12, 16


class CommonPostings:
    """Covers the passages with these `ids` from the file, and later ones from memory.

    A term is common if a sample suggests that `common_from` passages hold it. `copy_next` needs no lock, and may run
    beside the other methods. Raises OSError if there is no room for a file.
    """

    def __init__(
        self,
        tx: Tx,
        ids: NDArray[np.int64],
        rows_with: Callable[[NDArray[np.int64]], NDArray[np.int64]],
        folder: Path | None,
        common_from: int,
    ) -> None:
        self._folder, self._file = folder, scratch.new_file(folder, 0)
        weakref.finalize(self, self._file.close)
        self._cipher = AESGCM(AESGCM.generate_key(128))
        self.rows, self._last_id, self._rows_with = len(ids), int(ids[-1]), rows_with
        step = len(ids) // _SAMPLE + 1
        self._uncopied = _common_terms(search.terms_of(tx, ids[::step].tolist()).values(), common_from / step)
        self._later = {term: array("i") for term in self._uncopied}
        self._later_count = 0
        self._places: dict[str, tuple[int, int]] = {}

    @property
    def nbytes(self) -> int:
        return _TERM_BYTES * len(self._later) + _OCCURRENCE_BYTES * self._later_count

    def copy_next(self, tx: Tx) -> bool:
        """Copies the commonest term that is left, if any is. `tx` may be newer than the index."""
        if not self._uncopied:
            return False
        term = self._uncopied.pop()
        ids, counts = counted(parse_ids(search_postings.postings(tx, [term]).get(term, "")))
        count = int(ids.searchsorted(self._last_id, "right"))
        stored = self._rows_with(ids[:count]).astype(np.int32).tobytes() + counts[:count].tobytes()
        scratch.require_room(self._folder, len(stored))
        offset = self._file.tell()
        self._file.write(self._cipher.encrypt(offset.to_bytes(_NONCE_BYTES), stored, None))
        self._file.flush()
        self._places[term] = offset, count
        return True

    def extend(self, passages: Iterable[tuple[int, str]]) -> None:
        """Takes new rows, in order, each with its terms as they are stored."""
        for row, text in passages:
            for term in text.split(" "):
                if term in self._later:
                    self._later[term].append(row)
                    self._later_count += 1

    def among(self, terms: Sequence[str]) -> dict[str, Postings]:
        return {term: self._read(term) for term in terms if term in self._places}

    def _read(self, term: str) -> Postings:
        offset, count = self._places[term]
        sealed = os.pread(self._file.fileno(), 5 * count + _TAG_BYTES, offset)
        stored = self._cipher.decrypt(offset.to_bytes(_NONCE_BYTES), sealed, None)
        rows, counts = np.frombuffer(stored, np.int32, count), np.frombuffer(stored, np.uint8, count, 4 * count)
        if not self._later[term]:
            return rows, counts
        later_rows, later_counts = counted(np.array(self._later[term], np.int32))
        return np.concatenate((rows, later_rows)), np.concatenate((counts, later_counts))


def _common_terms(passages: Iterable[str], least: float) -> list[str]:
    """The commonest last. Queries seldom need a stop word."""
    counts = Counter(term for text in passages for term in set(text.split(" ")) - analyzer.STOP_WORDS)
    return [term for term, count in reversed(counts.most_common(_MOST_TERMS)) if count >= least]
