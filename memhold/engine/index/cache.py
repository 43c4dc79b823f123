"""The indexes of the vaults in use, within one limit on memory for all tenants."""

import threading
from collections import OrderedDict
from dataclasses import dataclass

from memhold.engine.index.end_user_index import EndUserIndex
from memhold.engine.index.scratch import Placement
from memhold.engine.index.vault_index import VaultIndex

# One index is charged this share of the limit at most, so that however large it is, other tenants keep theirs.
_MOST_FOR_ONE = 2 / 3
# Released indexes keep a few descriptors each, and what they have in the heap.
_MOST_RELEASED = 32
_RELEASED_SHARE = 1 / 4


@dataclass(slots=True)
class _Entry:
    index: VaultIndex
    charge: int = 0


class IndexCache:
    """When it is full, the index that was longest unused is dropped. One that lies in files is only released."""

    def __init__(self, limit: int, placement: Placement) -> None:
        self._limit, self._placement = limit, placement
        self._active: OrderedDict[tuple[str, str | None], _Entry] = OrderedDict()
        self._released: OrderedDict[tuple[str, str | None], _Entry] = OrderedDict()
        self._lock = threading.Lock()
        self.nbytes = 0

    def get(self, tenant_id: str, end_user: str | None) -> VaultIndex:
        key = tenant_id, end_user
        with self._lock:
            entry = self._active.pop(key, None) or self._released.pop(key, None)
            if entry is None:
                entry = _Entry(EndUserIndex(end_user, self._placement) if end_user else VaultIndex(self._placement))
            self._active[key] = entry
            return entry.index

    def used(self, tenant_id: str, index: VaultIndex) -> None:
        """Call it after each use, still holding the index's lock. It makes room for what the index has grown by."""
        key, size = (tenant_id, index.end_user), index.heap_bytes + index.mapped_bytes
        with self._lock:
            if key in self._released:  # while its caller waited for the lock
                self._active[key] = self._released.pop(key)
            if (entry := self._active.get(key)) is None or entry.index is not index:
                index.derived = {}  # it was discarded during this use
                return
            self._charge(entry, min(size, int(_MOST_FOR_ONE * self._limit)))
            if self.nbytes > self._limit:
                self._make_room()

    def in_files(self, tenant_id: str) -> list[str | None]:
        """Of the tenant's indexes that lie in files, the end user of each, or None for the team's.

        Those in use count too, since they may be about to fill files from a transaction that began earlier.
        """
        with self._lock:
            entries = [*self._active.items(), *self._released.items()]
        indexes = [entry.index for (tenant, _), entry in entries if tenant == tenant_id]
        return [index.end_user for index in indexes if index.lock.locked() or index.mapped_bytes]

    def drop(self, tenant_id: str) -> None:
        with self._lock:
            for entries in (self._active, self._released):
                for key in [key for key in entries if key[0] == tenant_id]:
                    self._discard(entries.pop(key))

    def _make_room(self) -> None:
        for key, entry in list(self._active.items()):
            if self.nbytes <= self._limit:
                break
            if entry.index.lock.acquire(blocking=False):  # one that is in use stays
                try:
                    self._evict(key, entry)
                finally:
                    entry.index.lock.release()

    def _evict(self, key: tuple[str, str | None], entry: _Entry) -> None:
        del self._active[key]
        if entry.index.mapped_bytes:
            entry.index.release()
            self._charge(entry, entry.index.heap_bytes)
            self._released[key] = entry
        else:
            self._discard(entry)
        released, room = self._released, _RELEASED_SHARE * self._limit
        while len(released) > _MOST_RELEASED or sum(each.charge for each in released.values()) > room:
            self._discard(released.popitem(last=False)[1])

    def _charge(self, entry: _Entry, size: int) -> None:
        self.nbytes += size - entry.charge
        entry.charge = size

    def _discard(self, entry: _Entry) -> None:
        self._charge(entry, 0)
        entry.index.derived = {}  # these point back at it, which would keep its arrays until the next full collection
