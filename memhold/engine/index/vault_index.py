"""One vault's passages as arrays in memory, a row for each, in the order of their ids.

It holds every namespace but those of end users, who each have an `EndUserIndex`.
Whatever is computed from it must first be narrowed to a `ReadableIndex`.
"""

import threading
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memhold.engine.index.postings import NO_POSTINGS, Postings, RecentPostings, parse_ids
from memhold.engine.index.recent_filters import RecentFilters
from memhold.storage.interface import Row, Tx
from memhold.storage.vault import search, search_postings

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

_PAGE = 2000
# An edit leaves its old rows behind. They are dropped by reading all afresh, once they are this many and a third.
_GONE_ROWS = 64
_ENTRY_BYTES = 400
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("id", "memory_id"), np.int64),
    **dict.fromkeys(("start", "stop", "namespace", "content_type", "author", "session"), np.int32),
    **dict.fromkeys(("previous", "next", "first", "last"), np.int32),
    **dict.fromkeys(("occurred_at", "expires_at", "valid_until"), np.float64),
    **dict.fromkeys(("present", "live", "embedded"), np.bool_),
    "length": np.float32,
    "traits": np.uint8,
}


class VaultIndex:
    """Use it only while holding `lock`, with a transaction that began after the lock was taken.

    `present` is false for a replaced or erased passage, and `live` also for a forgotten or archived one. `session`
    numbers a session within its namespace (0 for none), and `previous` and `next` are the live rows beside a row in
    its session, or else in its memory. A row with no such neighbour points to itself. `first` and `last` are the
    rows at the ends of a row's memory.
    """

    end_user: str | None = None
    id: NDArray[np.int64]
    memory_id: NDArray[np.int64]
    start: NDArray[np.int32]
    stop: NDArray[np.int32]
    namespace: NDArray[np.int32]
    content_type: NDArray[np.int32]
    author: NDArray[np.int32]
    session: NDArray[np.int32]
    previous: NDArray[np.int32]
    next: NDArray[np.int32]
    first: NDArray[np.int32]
    last: NDArray[np.int32]
    occurred_at: NDArray[np.float64]
    expires_at: NDArray[np.float64]
    valid_until: NDArray[np.float64]
    present: Mask
    live: Mask
    embedded: Mask
    length: NDArray[np.float32]
    traits: NDArray[np.uint8]

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._clear(None)

    def _clear(self, source: tuple[int, str] | None) -> None:
        self._source = source
        self.position = search.Position(0, 0)
        self.size = 0
        self.names: dict[str, int] = {}
        self.sessions: dict[tuple[str, str], int] = {}
        self.derived: dict[Any, Any] = {}
        self._buffers = {name: np.zeros(0, dtype) for name, dtype in _COLUMNS.items()}
        self.vectors = np.zeros((0, 0), np.int8)
        self.signs = np.zeros((0, 0), np.uint64)
        self._postings = RecentPostings()
        self.filters = RecentFilters()
        self._grow(0)

    @property
    def nbytes(self) -> int:
        rows = len(self._buffers["id"])
        entries = len(self.names) + len(self.sessions) + 20
        cached: int = self._postings.nbytes + self.filters.nbytes + sum(part.nbytes for part in self.derived.values())
        return 110 * rows + self.vectors.nbytes + self.signs.nbytes + _ENTRY_BYTES * entries + cached

    def catch_up(self, tx: Tx, generation: int, model: str) -> None:
        """Reads only what changed. `derived`, where callers keep what they computed from the rows, is emptied."""
        position = search.position(tx)
        source = (generation, model)
        if source == self._source and position == self.position:
            return
        rewound = position.memory < self.position.memory or position.passage < self.position.passage
        gone = self.size - np.count_nonzero(self.present)
        if source != self._source or rewound or gone > max(_GONE_ROWS, self.size // 3):
            self._clear(source)
        try:
            self._apply_changes(tx, model, position)
        except BaseException:
            self._clear(None)
            raise
        self.position = position
        self.derived = {}

    def postings(self, tx: Tx, terms: Collection[str], *, remember: bool = True) -> dict[str, Postings]:
        """For each term, the rows that hold it, ascending, and how often each does."""
        found = self._postings.among(terms)
        missing = [term for term in terms if term not in found]
        stored = search_postings.postings(tx, missing) if missing else {}
        read = {term: self._parse(stored[term]) if term in stored else NO_POSTINGS for term in missing}
        if remember:
            self._postings.keep(read, self.size)
        return found | read

    def _parse(self, listed: str) -> Postings:
        ids, counts = np.unique(parse_ids(listed), return_counts=True)
        return np.searchsorted(self.id, ids).astype(np.int32), counts.astype(np.float32)

    def _apply_changes(self, tx: Tx, model: str, position: search.Position) -> None:
        known = self.size
        last_id = int(self.id[-1]) if known else 0
        if position.passage - self.position.passage > _PAGE:
            self._postings = RecentPostings()
        # A new passage's id is above the last position. Other indexes' passages below that need no second look.
        self._append_after(tx, model, self.position.passage)
        touched = [self.session[known:]]
        self._link_within(np.arange(known, self.size))
        self._mark_ends(known)
        if known:
            gone = [*self._erased(tx), *self.memory_id[known:].tolist()]
            if gone:
                rows = np.flatnonzero(among(self.memory_id[:known], gone))
                self.present[rows] = self.live[rows] = False
                touched.append(self.session[rows])
            if changed := search.changed_since(tx, self.position.memory, last_id, self.end_user):
                rows = np.searchsorted(self.id, [row[0] for row in changed])
                touched.append(self.session[rows])
                self._set_standing(rows, [row[1:] for row in changed])
                self._link_within(rows)
                touched.append(self.session[rows])
            if embedded := search.embedded_since(tx, model, self.position.passage, last_id, self.end_user):
                self._set_vectors(np.searchsorted(self.id, [row[0] for row in embedded]), [row[1] for row in embedded])
        self._link(set(np.concatenate(touched).tolist()) - {0})

    def _erased(self, tx: Tx) -> list[int]:
        return search.erased_since(tx, self.position.memory)

    def _added(self, tx: Tx, model: str, last_id: int, limit: int) -> list[Row]:
        return search.added(tx, model, last_id, limit, with_terms=bool(self._postings))

    def _append_after(self, tx: Tx, model: str, last_id: int) -> None:
        while page := self._added(tx, model, last_id, _PAGE):
            rows = np.arange(self.size, self.size + len(page))
            self._grow(self.size + len(page))
            columns = list(zip(*page, strict=True))
            for name, values in zip(("id", "memory_id", "start", "stop", "length", "traits"), columns, strict=False):
                self._buffers[name][rows] = values
            self.present[rows] = True
            self._set_standing(rows, [row[8:] for row in page])
            if done := [k for k, vector in enumerate(columns[6]) if vector is not None]:
                self._set_vectors(rows[done], [columns[6][k] for k in done])
            if self._postings:
                self._postings.extend(zip(rows.tolist(), columns[7], strict=True))
            if len(page) < _PAGE:
                break
            last_id = page[-1][0]

    def _grow(self, size: int) -> None:
        if size > len(self._buffers["id"]):
            capacity = size + size // 4 + 16
            self._buffers = {name: _padded(buffer, capacity) for name, buffer in self._buffers.items()}
            if self.vectors.size:
                self.vectors = _padded(self.vectors, capacity)
                self.signs = np.pad(self.signs, ((0, 0), (0, capacity - self.signs.shape[1])))
        self.size = size
        for name, buffer in self._buffers.items():
            setattr(self, name, buffer[:size])

    def _set_standing(self, rows: Rows, standings: Sequence[Row]) -> None:
        namespaces, sessions, types, authors, states, occurred, expires, successors, until = zip(
            *standings, strict=True
        )
        self.namespace[rows] = [self.names.setdefault(name, len(self.names)) for name in namespaces]
        self.content_type[rows] = [self.names.setdefault(name, len(self.names)) for name in types]
        self.author[rows] = [self.names.setdefault(name, len(self.names)) for name in authors]
        self.session[rows] = [
            self.sessions.setdefault(key, len(self.sessions) + 1) if key[1] else 0
            for key in zip(namespaces, sessions, strict=True)
        ]
        self.live[rows] = [state == "live" for state in states]
        self.occurred_at[rows] = occurred
        self.expires_at[rows] = [np.inf if moment is None else moment for moment in expires]
        self.valid_until[rows] = [
            np.inf if successor is None else -np.inf if moment is None else moment
            for successor, moment in zip(successors, until, strict=True)
        ]

    def _set_vectors(self, rows: Rows, stored: Sequence[bytes]) -> None:
        vectors = np.frombuffer(b"".join(stored), np.int8).reshape(len(stored), -1)
        signs = sign_words(vectors)
        if not self.vectors.size:
            capacity = len(self._buffers["id"])
            self.vectors = np.zeros((capacity, vectors.shape[1]), np.int8)
            self.signs = np.zeros((signs.shape[1], capacity), np.uint64)
        self.vectors[rows] = vectors
        self.signs[:, rows] = signs.T
        self.embedded[rows] = True

    def _mark_ends(self, known: int) -> None:
        """For the rows after the `known` ones, which make up whole memories."""
        if known < self.size:
            firsts = np.flatnonzero(np.diff(self.memory_id[known:], prepend=-1))
            counts = np.diff(firsts, append=self.size - known)
            self.first[known:] = np.repeat(known + firsts, counts)
            self.last[known:] = np.repeat(known + firsts + counts - 1, counts)

    def _link_within(self, rows: Rows) -> None:
        """Takes all the rows of some memories. A memory's passages have consecutive ids, and the first starts at 0."""
        self.previous[rows] = self.next[rows] = rows
        later = rows[self.start[rows] > 0]
        self.previous[later], self.next[later - 1] = later - 1, later

    def _link(self, sessions: Collection[int]) -> None:
        if not sessions:
            return
        rows = np.flatnonzero(among(self.session, sessions) & self.live)
        rows = rows[np.lexsort((self.memory_id[rows], self.occurred_at[rows], self.session[rows]))]
        self.previous[rows] = self.next[rows] = rows
        joined = self.session[rows[1:]] == self.session[rows[:-1]]
        self.previous[rows[1:][joined]] = rows[:-1][joined]
        self.next[rows[:-1][joined]] = rows[1:][joined]


def among(values: NDArray[Any], wanted: Collection[int]) -> Mask:
    """`np.isin`, without its set-up cost when only a few values are wanted."""
    if len(wanted) > 4:
        return np.isin(values, list(wanted))
    mask = np.zeros(len(values), np.bool_)
    for value in wanted:
        mask |= values == value
    return mask


def sign_words(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    """The signs of each vector, 64 to a machine word."""
    packed = np.packbits(vectors > 0, axis=1)
    if spare := -packed.shape[1] % 8:
        packed = np.pad(packed, ((0, 0), (0, spare)))
    return packed.view(np.uint64)


def _padded(array: NDArray[Any], length: int) -> NDArray[Any]:
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger
