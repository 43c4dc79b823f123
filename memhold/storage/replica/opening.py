"""Opens a database's file if it is sound and agrees with the bucket, and otherwise has it restored first."""

import time
from contextlib import suppress

from memhold.storage.replica import recovery
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.errors import BucketDown
from memhold.storage.replica.interface import Replicated
from memhold.storage.replica.objects import within
from memhold.storage.replica.upload import Upload
from memhold.storage.sqlite import file, outbox
from memhold.storage.sqlite.connection import Damaged, StorageFault, Unwritable
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS, kind_of
from memhold.storage.sqlite.outbox import State

_BRIEF_SECONDS = 1.5
_SKIP_CHECKS_SECONDS = 30


class Opener:
    def __init__(self, store: Replicated) -> None:
        self._store = store
        self._opened_before: set[str] = set()  # opened before, in this run
        self._compared: set[str] = set()  # known to agree with the bucket
        self._overtaken: set[str] = set()  # known to lack commits that the bucket has
        self._maybe_damaged: set[str] = set()  # to be checked whole at their next opening
        self._skip_checks_until = 0.0

    def open(self, name: str) -> SqliteFile:
        store = self._store
        if name != ACCOUNTS and store.folder.tombstone(name).exists():
            raise StorageFault("This team has been deleted.")
        reason: recovery.Reason = "missing"
        if store.path(name).exists():
            try:
                opened = self._open_unless_overtaken(name)
            except Damaged:
                reason = "damaged"
            else:
                if opened:
                    return opened
                reason = "overtaken"
        store.hold_lease()
        erased = store.recorded_erasures(name)
        erased_again = recovery.recover(store.bucket, store.folder, name, reason, erased, store.clock)
        self.note_replaced(name)
        # A damaged file cannot be scrubbed, only deleted, so it is spared unless it may have missed an erasure.
        taken_over = store.accounts_at_start is not None and store.accounts_at_start.sole_since not in (
            0,
            store.bucket.sole_since,
        )
        if reason == "overtaken" or erased_again or taken_over:
            store.scrub_set_aside(name)
        return self._connect(name)

    def compare_once(self, name: str, upload: Upload) -> None:
        """Before an upload. A file that the bucket has overtaken is replaced at its next use."""
        state = upload.state()  # which opens the file, and may compare it
        if name not in self._compared and not self._compare(name, upload, self._entries_from(name, state)):
            self._store.files.retire(name)

    def needs_comparing(self, name: str, state: State) -> bool:
        """Whether another server may have written this database since the file last agreed with the bucket."""
        store = self._store
        sole_since = store.bucket.sole_since or (store.accounts_at_start.sole_since if store.accounts_at_start else 0)
        return name not in self._compared and state.head is not None and state.epoch < sole_since

    def note_created(self, name: str) -> None:
        self._compared.add(name)

    def note_damage(self, name: str) -> None:
        self._maybe_damaged.add(name)
        self._store.files.retire(name)

    def note_replaced(self, name: str) -> None:
        """A new file, which goes on from the end of the bucket's history, has taken the old one's place."""
        store = self._store
        store.generations[name] += 1
        self._compared.add(name)
        self._overtaken.discard(name)
        self._maybe_damaged.discard(name)
        store.states.pop(name, None)
        store.shipper.wake(name)

    def _connect(self, name: str) -> SqliteFile:
        store = self._store
        return SqliteFile(store.path(name), kind_of(name), store.clock, on_commit=lambda: store.shipper.wake(name))

    def _open_unless_overtaken(self, name: str) -> SqliteFile | None:
        if name in self._overtaken:
            return None
        if name in self._maybe_damaged:
            with file.disk_faults():
                if not file.is_whole(self._store.path(name)):
                    raise Damaged("The file is damaged.")
            self._maybe_damaged.discard(name)
        opened, usable = self._connect(name), False
        try:
            usable = name in self._opened_before or self._check_at_first_opening(name, opened)
        finally:
            if not usable:
                opened.close()
        return opened if usable else None

    def _check_at_first_opening(self, name: str, opened: SqliteFile) -> bool:
        """Once a run. Even with no other server, the disk may have been put back from an older snapshot."""
        store = self._store
        upload = store.upload(name, opened)
        state, entries = upload.state(), None
        if self.needs_comparing(name, state):
            store.hold_lease()
            entries = self._entries_from(name, state)
        elif name not in self._compared and store.bucket.epoch and time.monotonic() > self._skip_checks_until:
            try:
                entries = within(_BRIEF_SECONDS, lambda: self._entries_from(name, state))
            except BucketDown:
                self._skip_checks_until = time.monotonic() + _SKIP_CHECKS_SECONDS
        with suppress(Unwritable):  # a comparison writes only once it has found that the two agree
            if entries is not None and not self._compare(name, upload, entries):
                return False
        if name not in self._compared:
            store.shipper.wake(name)  # it compares before it uploads
        with opened.read() as tx:
            store.note_state(name, outbox.state(tx), outbox.waiting_since(tx))
        self._opened_before.add(name)
        return True

    def _entries_from(self, name: str, state: State) -> list[Entry]:
        head = Entry.parse(state.head)
        return self._store.bucket.history(name).entries(head.place if head else "")

    def _compare(self, name: str, upload: Upload, entries: list[Entry]) -> bool:
        agrees = upload.compare(entries) == "agrees"
        (self._compared if agrees else self._overtaken).add(name)
        return agrees
