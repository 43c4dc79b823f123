"""The postings that a vault's searches have lately read, kept up to date as passages are added."""

from collections import Counter, OrderedDict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memhold.pacing import paced

# The rows that hold a term, ascending, and how often each does.
Postings = tuple[NDArray[np.int32], NDArray[np.uint8]]

NO_POSTINGS: Postings = (np.zeros(0, np.int32), np.zeros(0, np.uint8))

_TERM_BYTES = 500
_POSTING_BYTES = 5
_MOST_OCCURRENCES = 255
# Every query brings terms that no other will ask for, so any room is filled in time. It therefore follows the vault's
# size: enough for the longest query, and then for about all the postings of an average passage.
_LEAST_BYTES = 128 << 10
_BYTES_A_ROW = 160
_MOST_BYTES = 8 << 20


class RecentPostings:
    def __init__(self) -> None:
        self._terms: OrderedDict[str, Postings] = OrderedDict()
        self.nbytes = 0

    def __len__(self) -> int:
        return len(self._terms)

    def among(self, terms: Collection[str]) -> dict[str, Postings]:
        found = {term: self._terms[term] for term in terms if term in self._terms}
        for term in found:
            self._terms.move_to_end(term)
        return found

    def keep(self, read: Mapping[str, Postings], vault_rows: int) -> None:
        """Takes terms that are not here yet, and drops those longest unused to make room."""
        self._terms.update(read)
        self.nbytes += sum(map(_size, read.values()))
        room = min(_LEAST_BYTES + _BYTES_A_ROW * vault_rows, _MOST_BYTES)
        while self.nbytes > room:
            self.nbytes -= _size(self._terms.popitem(last=False)[1])

    def extend(self, passages: Iterable[tuple[int, str]]) -> None:
        """Takes new rows, in order, each with its terms as they are stored."""
        additions: dict[str, list[tuple[int, int]]] = {}
        for row, text in paced(passages):
            for term, count in Counter(text.split(" ")).items():
                if term in self._terms:
                    additions.setdefault(term, []).append((row, min(count, _MOST_OCCURRENCES)))
        for term, pairs in paced(additions.items()):
            (old_rows, old_counts), (new_rows, new_counts) = self._terms[term], zip(*pairs, strict=True)
            self._terms[term] = (
                np.concatenate((old_rows, new_rows), dtype=np.int32, casting="unsafe"),
                np.concatenate((old_counts, new_counts), dtype=np.uint8, casting="unsafe"),
            )
            self.nbytes += _POSTING_BYTES * len(pairs)


def parse_ids(listed: str) -> NDArray[np.int64]:
    """Not told the count, numpy takes 32 kB and shrinks it. The gaps left behind make a busy server's heap grow."""
    return np.fromstring(listed, np.int64, listed.count(",") + 1 if listed else 0, sep=",")


def counted(ids: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.uint8]]:
    """Each id once, ascending, and how often it occurs. Unlike `np.unique`, it is quick on sorted ids."""
    ids.sort(kind="stable")
    is_edge = np.ones(len(ids) + 1, np.bool_)
    np.not_equal(ids[1:], ids[:-1], out=is_edge[1:-1])
    edges = is_edge.nonzero()[0]
    return ids.take(edges[:-1]), np.minimum(edges[1:] - edges[:-1], _MOST_OCCURRENCES).astype(np.uint8)


def _size(postings: Postings) -> int:
    return _TERM_BYTES + _POSTING_BYTES * len(postings[0])
