"""One vault's passages as arrays, a row for each, in the order of their ids.

It holds every namespace but those of end users, who each have an `EndUserIndex`.
Whatever is computed from it must first be narrowed to a `ReadableIndex`.
"""

import threading
from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memhold.engine.index.columns import Columns
from memhold.engine.index.common_postings import CommonPostings
from memhold.engine.index.memory_table import Mask, MemoryTable, Rows, among
from memhold.engine.index.postings import NO_POSTINGS, Postings, RecentPostings, counted, parse_ids
from memhold.engine.index.recent_filters import RecentFilters
from memhold.engine.index.scratch import Placement
from memhold.engine.index.vectors import Vectors
from memhold.engine.models.runner import Floats
from memhold.storage.interface import Row, Tx
from memhold.storage.vault import search, search_postings

_PAGE = 2000
# An edit leaves its old rows behind. They are dropped by reading all afresh, once they are this many and a third.
_GONE_ROWS = 64
# Once this many rows have been added, the common terms' postings are copied afresh.
_ROWS_AFTER_COPY = 100_000
_MANY_ROWS = 100_000
_ENTRY_BYTES = 400
_TYPES: dict[str, Any] = {
    "id": np.int64,
    **dict.fromkeys(("owner", "start", "stop", "previous", "next"), np.int32),
    "length": np.float32,
    "traits": np.uint8,
    "embedded": np.bool_,
}


class VaultIndex:
    """Use it only while holding `lock`, with a transaction that began after the lock was taken.

    `owner` is the slot of a row's memory in `memories`. `previous` and `next` are the live rows beside a row in its
    session, or else in its memory. A row with no such neighbour points to itself.
    `vectors` is None until a row has one.
    """

    end_user: str | None = None
    id: NDArray[np.int64]
    owner: NDArray[np.int32]
    start: NDArray[np.int32]
    stop: NDArray[np.int32]
    previous: NDArray[np.int32]
    next: NDArray[np.int32]
    length: NDArray[np.float32]
    traits: NDArray[np.uint8]
    embedded: Mask

    def __init__(self, placement: Placement) -> None:
        self.lock = threading.Lock()
        self._placement = placement
        self._clear(None)

    def _clear(self, source: tuple[int, str] | None) -> None:
        self._source = source
        self.position = search.Position(0, 0)
        self.memories = MemoryTable(self._placement)
        self.vectors: Vectors | None = None
        self._columns = Columns(_TYPES, self._placement)
        self.common: CommonPostings | None = None
        self._gone = self._no_room_until = 0
        self._forget_recent()
        self._resize(0)

    def _forget_recent(self) -> None:
        self.derived: dict[Any, Any] = {}
        self._postings = RecentPostings()
        self.filters = RecentFilters()
        if self.vectors:
            self.vectors.forget_recent()

    @property
    def _all_columns(self) -> list[Columns]:
        return [self._columns, self.memories.columns, *([self.vectors.columns] if self.vectors else [])]

    @property
    def heap_bytes(self) -> int:
        entries = len(self.memories.names) + len(self.memories.sessions) + 20
        recent: int = self._postings.nbytes + self.filters.nbytes + sum(part.nbytes for part in self.derived.values())
        arrays = sum(columns.heap_bytes for columns in self._all_columns)
        others = (self.vectors.heap_bytes if self.vectors else 0) + (self.common.nbytes if self.common else 0)
        return arrays + others + _ENTRY_BYTES * entries + recent

    @property
    def mapped_bytes(self) -> int:
        return sum(columns.mapped_bytes for columns in self._all_columns)

    def release(self) -> None:
        """Frees the memory that is quick to fill again: the mapped pages, and what recent searches read."""
        self._forget_recent()
        self._release_pages()

    def _release_pages(self) -> None:
        for columns in self._all_columns:
            columns.release()

    def flush(self) -> None:
        """Writes what was cleared through to the disk."""
        for columns in self._all_columns:
            columns.flush()

    def memory_ids(self, rows: NDArray[np.integer]) -> NDArray[np.int64]:
        return self.memories.id.take(self.owner.take(rows))

    def rows_in(self, memories: Mask) -> Mask:
        """The rows of the memories that are marked. The caller owns the array."""
        return memories.copy() if self.size == self.memories.size else memories.repeat(self.memories.count)

    def vectors_of(self, tx: Tx, rows: Rows) -> Floats:
        """Not of unit length, and zero for a row that has none."""
        assert self.vectors
        return self.vectors.of(tx, rows, self.id.take(rows)).astype(np.float32)

    def postings(self, tx: Tx, terms: Collection[str], *, remember: bool = True) -> dict[str, Postings]:
        """For each term, the rows that hold it, ascending, and how often each does."""
        found = self._postings.among(terms)
        if self.common:
            found |= self.common.among([term for term in terms if term not in found])
        if not (missing := [term for term in terms if term not in found]):
            return found
        read = dict.fromkeys(missing, NO_POSTINGS)
        # In a large vault a term's postings can be megabytes of text, so a query's terms are read one at a time.
        for some in [[term] for term in missing] if remember and self.size > _MANY_ROWS else [missing]:
            for term, listed in search_postings.postings(tx, some).items():
                ids, counts = counted(parse_ids(listed))
                read[term] = self.memories.rows_with(ids).astype(np.int32), counts
        if remember:
            self._postings.keep(read, self.size)
        return found | read

    def start_copying(self, tx: Tx) -> CommonPostings | None:
        """A new `common`, for the caller to fill, if the vault has grown to need one."""
        placement, table = self._placement, self.memories
        if self.common or self.end_user or self.size < max(placement.copied_from, self._no_room_until, 1):
            return None
        try:
            rows_of_ids = partial(table.rows_with, size=table.size)
            self.common = CommonPostings(tx, self.id, rows_of_ids, placement.folder, placement.common_from)
        except OSError:  # searches go on with the keyword index
            self._no_room_until = self.size + _PAGE
        return self.common

    def catch_up(self, tx: Tx, generation: int, model: str) -> None:
        """Reads only what changed. `derived`, where callers keep what they computed from the rows, is emptied."""
        position = search.position(tx)
        source = (generation, model)
        if source == self._source and position == self.position:
            return
        rewound = position.memory < self.position.memory or position.passage < self.position.passage
        if source != self._source or rewound or self._gone > max(_GONE_ROWS, self.size // 3):
            self._clear(source)
        self.derived = {}
        try:
            self._apply_changes(tx, model, position)
        except BaseException:
            self._clear(None)
            raise
        self.position = position

    def _apply_changes(self, tx: Tx, model: str, position: search.Position) -> None:
        memories, known = self.memories, self.memories.size
        last_id = int(self.id[-1]) if known else 0
        if position.passage - self.position.passage > _PAGE:
            self._postings = RecentPostings()
        if self.common and self.size - self.common.rows + position.passage - self.position.passage > _ROWS_AFTER_COPY:
            self.common = None
        # A new passage's id is above the last position. Other indexes' passages below that need no second look.
        self._append_after(tx, model, self.position.passage)
        touched = [memories.session[known:]]
        if known:
            if gone := [*self._erased(tx), *memories.id[known:].tolist()]:
                slots = np.flatnonzero(among(memories.id[:known], gone) & memories.present[:known])
                touched.append(memories.session[slots])
                self._remove(slots)
            if changed := search.changed_since(tx, self.position.memory, last_id, self.end_user):
                slots = memories.first_id.searchsorted([row[0] for row in changed])
                touched.append(memories.session[slots])
                memories.set_standing(slots, [row[1:] for row in changed])
                self._unlink(slots)
                touched.append(memories.session[slots])
            embedded = parse_ids(search.embedded_since(tx, model, self.position.passage, last_id, self.end_user))
            for first in range(0, len(embedded), _PAGE):
                stored = search.vectors(tx, model, embedded[first : first + _PAGE].tolist())
                self._put_vectors(model, self.id.searchsorted(list(stored)), list(stored.values()))
        sessions = np.unique(np.concatenate(touched))
        self._link(sessions[sessions > 0].tolist())

    def _erased(self, tx: Tx) -> list[int]:
        return search.erased_since(tx, self.position.memory)

    def _added(self, tx: Tx, model: str, last_id: int, limit: int) -> list[Row]:
        return search.added(tx, model, last_id, limit, with_terms=bool(self._postings or self.common))

    def _append_after(self, tx: Tx, model: str, last_id: int) -> None:
        known_rows, known = self.size, self.memories.size
        while page := self._added(tx, model, last_id, _PAGE):
            self._append(tx, model, page)
            if len(page) < _PAGE:
                break
            last_id = page[-1][0]
            self._release_pages()  # so that only the columns that searches go on to read take memory
        if known_rows < self.size:
            memories = self.memories
            first = memories.first[known:]
            memories.count[known:] = np.append(first[1:], self.size) - first
            memories.length[known:] = np.add.reduceat(self.length[known_rows:], first - known_rows)
            self._unlink(np.arange(known, memories.size))

    def _append(self, tx: Tx, model: str, page: list[Row]) -> None:
        """A memory's passages have consecutive ids, and only the first starts at 0."""
        memories, new = self.memories, slice(self.size, self.size + len(page))
        self._resize(new.stop)
        ids, owners, self.start[new], self.stop[new], self.length[new], self.traits[new], vectors, terms = zip(
            *page, strict=True
        )
        rows, opens = np.arange(new.start, new.stop), self.start[new] == 0
        self.id[new], self.previous[new], self.next[new] = ids, rows - 1, rows + 1
        self.owner[new] = opens.cumsum() + (memories.size - 1)
        if firsts := np.flatnonzero(opens).tolist():
            slots, memory_ids = np.arange(memories.size, memories.size + len(firsts)), [owners[k] for k in firsts]
            memories.resize(memories.size + len(firsts))
            memories.id[slots], memories.first[slots], memories.present[slots] = memory_ids, rows[opens], True
            memories.first_id[slots] = self.id[new][opens]
            standings = search.standings(tx, memory_ids)
            memories.set_standing(slots, [standings[memory_id] for memory_id in memory_ids])
        if done := [k for k, vector in enumerate(vectors) if vector is not None]:
            self._put_vectors(model, rows[done], [vectors[k] for k in done])
        for postings in (self._postings, self.common):
            if postings:
                postings.extend(zip(rows.tolist(), terms, strict=True))

    def _resize(self, size: int) -> None:
        self.size = size
        vars(self).update(self._columns.resize(size))
        if self.vectors:
            self.vectors.resize(size)

    def _put_vectors(self, model: str, rows: Rows, stored: list[bytes]) -> None:
        if self.vectors is None:
            self.vectors = Vectors(model, len(stored[0]), self._placement)
            self.vectors.resize(self.size)
        self.vectors.put(rows, stored)
        self.embedded[rows] = True

    def _remove(self, slots: Rows) -> None:
        if len(slots):
            self.memories.remove(slots)
            rows = np.concatenate([self.memories.rows_of(slot) for slot in slots.tolist()])
            self._gone += len(rows)
            self.start[rows] = self.stop[rows] = self.length[rows] = self.traits[rows] = 0
            if self.vectors:
                self.vectors.erase(rows)

    def _unlink(self, slots: Rows) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Parts these memories from their neighbours. Returns their first and last rows."""
        first = self.memories.first[slots]
        last = first + self.memories.count[slots] - 1
        self.previous[first], self.next[last] = first, last
        return first, last

    def _link(self, sessions: Collection[int]) -> None:
        if not sessions:
            return
        memories = self.memories
        slots = np.flatnonzero(among(memories.session, sessions) & memories.live)
        slots = slots[np.lexsort((memories.id[slots], memories.occurred_at[slots], memories.session[slots]))]
        first, last = self._unlink(slots)
        joined = memories.session[slots[1:]] == memories.session[slots[:-1]]
        earlier, later = last[:-1][joined], first[1:][joined]
        self.previous[later], self.next[earlier] = earlier, later
