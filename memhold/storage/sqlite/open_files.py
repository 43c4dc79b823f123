"""A bounded cache of open files, so that a thousand tenants do not need a thousand descriptors."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

from memhold.storage.sqlite.connection import StorageFault
from memhold.storage.sqlite.file import SqliteFile

WAIT_SECONDS = 60


@dataclass
class _Slot:
    file: SqliteFile | None = None
    users: list[int] = field(default_factory=list)  # thread ids
    opening: threading.Lock = field(default_factory=threading.Lock)
    retired: bool = False


class OpenFiles:
    def __init__(
        self,
        open_file: Callable[[str], SqliteFile],
        close_file: Callable[[str, SqliteFile], None],
        capacity: int,
        keep: str,
    ) -> None:
        """`keep` is never closed to make room."""
        self._open_file = open_file
        self._close_file = close_file
        self._capacity = capacity
        self._keep = keep
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        self._held: set[str] = set()
        self._ended = False
        self._changed = threading.Condition()

    @contextmanager
    def lease(self, name: str) -> Iterator[SqliteFile]:
        """The file stays open for the block. Opening one, however slow, holds up no other."""
        thread = threading.get_ident()
        slot = self._join(name, thread)
        try:
            with slot.opening:
                file = slot.file = slot.file or self._open_file(name)
            yield file
        finally:
            with self._changed:
                slot.users.remove(thread)
                if name in self._held:
                    self._changed.notify_all()
            self._evict()

    @contextmanager
    def closed(self, name: str) -> Iterator[None]:
        """Keeps newcomers out, waits for the file's users to finish, and has it closed for the block."""
        with self._changed:
            self._wait(lambda: name not in self._held)
            self._held.add(name)
        with self._closing(name):
            yield

    @contextmanager
    def unless_open(self, name: str) -> Iterator[bool]:
        """Like `closed`, if the file is closed already. Otherwise it yields False and disturbs nobody."""
        with self._changed:
            free = name not in self._held and name not in self._slots and not self._ended
            if free:
                self._held.add(name)
        with self._closing(name) if free else nullcontext():
            yield free

    def retire(self, name: str) -> None:
        """The file is closed and opened again before its next use."""
        with self._changed:
            if slot := self._slots.get(name):
                slot.retired = True

    def close(self) -> None:
        self._ended = True
        for name in sorted(self._slots, key=lambda name: name == self._keep):
            with self.closed(name):
                pass

    def _join(self, name: str, thread: int) -> _Slot:
        while True:
            with self._changed:
                slot = self._slots.get(name)
                # A thread that is already inside must never wait for itself to leave.
                if slot is None or thread not in slot.users:
                    self._wait(lambda: name not in self._held)
                    if self._ended:
                        raise StorageFault("Nothing was changed: the server is stopping. Try again.")
                    slot = self._slots.get(name) or self._slots.setdefault(name, _Slot())
                if slot.file and slot.file.needs_reopening():
                    slot.retired = True
                if not slot.retired or thread in slot.users:
                    self._slots.move_to_end(name)
                    slot.users.append(thread)
                    return slot
                self._held.add(name)
            with self._closing(name):
                pass

    def _evict(self) -> None:
        with self._changed:
            if len(self._slots) <= self._capacity:
                return
            idle = (name for name, slot in self._slots.items() if not slot.users and name not in self._held)
            name = next((name for name in idle if name != self._keep), None)
            if name is None:
                return
            self._held.add(name)
        with self._closing(name):
            pass

    @contextmanager
    def _closing(self, name: str) -> Iterator[None]:
        """The caller has added `name` to the held ones."""
        try:
            with self._changed:
                if (slot := self._slots.get(name)) and slot.file:
                    slot.retired = True  # so it is opened afresh even if the wait runs out
                    slot.file.closing.set()
                self._wait(lambda: name not in self._slots or not self._slots[name].users)
                slot = self._slots.pop(name, None)
            if slot and slot.file:
                self._close_file(name, slot.file)
            yield
        finally:
            with self._changed:
                self._held.discard(name)
                self._changed.notify_all()

    def _wait(self, ready: Callable[[], bool]) -> None:
        if not self._changed.wait_for(ready, WAIT_SECONDS):
            raise StorageFault("Nothing was changed: the database is busy with a long read or a restore. Try again.")
