"""A bounded cache of open files, so that a thousand tenants do not need a thousand descriptors."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from memhold.storage.sqlite.file import SqliteFile


@dataclass
class _Slot:
    file: SqliteFile | None = None
    users: int = 0
    opening: threading.Lock = field(default_factory=threading.Lock)


class OpenFiles:
    def __init__(self, open_file: Callable[[str], SqliteFile], capacity: int) -> None:
        self._open_file = open_file
        self._capacity = capacity
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        self._held: set[str] = set()
        self._changed = threading.Condition()

    @contextmanager
    def lease(self, name: str) -> Iterator[SqliteFile]:
        """The file stays open for the block. Opening one, however slow, holds up no other."""
        with self._changed:
            self._changed.wait_for(lambda: name not in self._held)
            slot = self._slots.get(name) or self._slots.setdefault(name, _Slot())
            self._slots.move_to_end(name)
            slot.users += 1
        try:
            with slot.opening:
                file = slot.file = slot.file or self._open_file(name)
            yield file
        finally:
            with self._changed:
                slot.users -= 1
                self._changed.notify_all()
            self._evict()

    @contextmanager
    def closed(self, name: str) -> Iterator[None]:
        """Waits for a moment when nobody uses the file, closes it, and keeps everyone out for the block."""
        with self._changed:
            self._changed.wait_for(lambda: name not in self._held and not self._slots.get(name, _Slot()).users)
            slot = self._hold(name)
        with self._closing(name, slot):
            yield

    def close(self) -> None:
        for name in list(self._slots):
            with self.closed(name):
                pass

    def _evict(self) -> None:
        with self._changed:
            if len(self._slots) <= self._capacity:
                return
            name = next((name for name, slot in self._slots.items() if not slot.users), None)
            if name is None:
                return
            slot = self._hold(name)
        with self._closing(name, slot):
            pass

    def _hold(self, name: str) -> _Slot | None:
        self._held.add(name)
        return self._slots.pop(name, None)

    @contextmanager
    def _closing(self, name: str, slot: _Slot | None) -> Iterator[None]:
        try:
            if slot and slot.file:
                slot.file.close()
            yield
        finally:
            with self._changed:
                self._held.discard(name)
                self._changed.notify_all()
