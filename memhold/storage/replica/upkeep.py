"""Background work that keeps restores quick and the bucket bounded: snapshots and pruning."""

import logging
import threading
import time
from contextlib import suppress

from boltons.iterutils import partition

from memhold.clock import DAY
from memhold.errors import MemholdError
from memhold.storage.accounts import tenants
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.interface import Replicated
from memhold.storage.replica.opening import Opener
from memhold.storage.sqlite import file, outbox
from memhold.storage.sqlite.connection import Damaged

log = logging.getLogger(__name__)

# A snapshot is due after this many segments. A large file waits longer: one segment for each 20 kB of its size.
_FEWEST_SEGMENTS = 1000
_FILE_BYTES_PER_SEGMENT = 20_000
_FEWEST_BYTES = 8 << 20
_ROUND_SECONDS = 600
_HEADS_SECONDS = 3600
_CATCH_UP_SECONDS = 20
# Vaults that nobody uses are checked against the bucket, or fetched from it, in turns this long and this far apart.
_TURN_SECONDS, _REST_SECONDS = 1.0, 3.0


class Upkeep:
    """Decides from what the store remembers, so a round with nothing due opens no file and makes no request."""

    def __init__(self, store: Replicated, opener: Opener, retention: float, snapshot_every: int | None = None) -> None:
        """`snapshot_every` is a fixed number of segments, in place of one that grows with the file."""
        self._opener = opener
        self._snapshot_every = snapshot_every
        self.retention = retention
        self.surveyed = threading.Event()
        self.uncopied_found = threading.Event()  # the survey has seen every vault that may be missing from the bucket
        self._store = store
        # Deleted text leaves the bucket only after a later snapshot has aged, so one must follow any change.
        self._snapshot_age = min(DAY, retention / 4)
        self._round_seconds = max(min(_ROUND_SECONDS, self._snapshot_age), 1)
        self._wanted = threading.Event()
        self._stopped = False
        self._next_try: dict[str, float] = {}
        self._unchecked: dict[str, None] = {}

    def start(self) -> None:
        threading.Thread(target=self._run, name="upkeep", daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        self._wanted.set()

    def nudge(self) -> None:
        self._wanted.set()

    def consider(self, name: str) -> None:
        if self._snapshot_due(name) and self._next_try.get(name, 0) < time.monotonic():
            self.nudge()

    def round(self) -> None:
        store = self._store
        bucket_time = None
        for name, state in list(store.states.items()):
            if self._stopped or store.bucket.fenced or not store.bucket.epoch:
                return
            if self._next_try.get(name, 0) > time.monotonic():
                continue
            try:
                if self._opener.needs_comparing(name, state):
                    self._unchecked[name] = None
                    continue
                if self._snapshot_due(name):
                    self.snapshot(name)
                if state.prunable_since is not None and store.clock() - state.prunable_since > self.retention:
                    bucket_time = bucket_time or store.bucket.time()
                    self.prune(name, bucket_time - self.retention)
                    self._next_try[name] = time.monotonic() + self._round_seconds / 2
            except MemholdError as error:
                self._next_try[name] = time.monotonic() + self._round_seconds / 2
                if not self._stopped:
                    log.warning("A snapshot or pruning of %s failed, and will be tried again: %s", name, error.message)

    def snapshot(self, name: str) -> None:
        store = self._store
        with store.history_lock(name):
            store.ship(name)
            upload = store.upload(name)
            if upload.state().segments:
                try:
                    upload.snapshot_beside(lambda: self._catch_up(name))
                except Damaged:
                    store.mend(name)
                    raise
                store.ship(name)
            store.states[name] = upload.state()

    def prune(self, name: str, before: float) -> None:
        """Keeps the last snapshot that the store dates before `before`, which the moments after it need."""
        store, history = self._store, self._store.bucket.history(name)
        with store.history_lock(name):
            store.bucket.check_lease()
            # A fenced server's last snapshot may sort after the one that this history is built on.
            base = store.upload(name).state().base or ""
            ours = (item for item in history.listing("snapshots/") if item.key <= base)
            listed = [(entry, item.modified) for item in ours if (entry := Entry.parse(item.key))]
            keep = max((index for index, (_, modified) in enumerate(listed) if modified <= before), default=0)
            if listed and (keep or history.floor()):
                if keep:
                    # What is about to be the only base must be readable before the others go.
                    for _ in history.snapshot_bytes(listed[keep][0]):
                        pass
                history.prune(listed[keep][0])
            self.note_pruned(name, listed[keep + 1][1] if keep + 1 < len(listed) else None)

    def note_pruned(self, name: str, next_since: float | None) -> None:
        with self._store.files.lease(name) as opened, opened.bookkeeping(sync=False) as tx:
            outbox.set_state(tx, prunable_since=next_since)
            self._store.states[name] = outbox.state(tx)

    def _catch_up(self, name: str) -> bool:
        self._store.shipper.wake(name)
        return self._store.shipper.wait(name, _CATCH_UP_SECONDS) is None

    def _snapshot_due(self, name: str) -> bool:
        state = self._store.states.get(name)
        if state is None or state.changed_at is None or not state.segments:
            return False
        if abs(self._store.clock() - state.changed_at) > self._snapshot_age:
            return True
        if self._snapshot_every is not None:
            return state.segments >= self._snapshot_every
        if state.segments < _FEWEST_SEGMENTS and state.segment_bytes < _FEWEST_BYTES:
            return False
        size = 0
        with suppress(OSError):
            size = self._store.path(name).stat().st_size
        many = state.segments >= max(_FEWEST_SEGMENTS, size // _FILE_BYTES_PER_SEGMENT)
        return many or state.segment_bytes >= max(_FEWEST_BYTES, size // 3)

    def _run(self) -> None:
        try:
            self._survey()
        finally:
            self.uncopied_found.set()
            self.surveyed.set()
        heads_saved = listed = time.monotonic()
        next_round = 0.0
        while not self._stopped:
            nudged = self._wanted.is_set()
            self._wanted.clear()
            try:
                if nudged or time.monotonic() >= next_round:
                    next_round = time.monotonic() + self._round_seconds
                    self.round()
                if time.monotonic() - listed >= _ROUND_SECONDS:
                    listed = time.monotonic()
                    self._store.state_cache.save()
                    self.list_unfetched()
                self.check_unused()
                if time.monotonic() - heads_saved >= _HEADS_SECONDS and self._store.bucket.epoch:
                    heads_saved = time.monotonic()
                    self._store.bucket.save_heads()
            except MemholdError as error:
                log.warning("Upkeep of the copies failed, and will be tried again: %s", error.message)
            except Exception:
                log.exception("Upkeep of the copies failed, and will be tried again.")
            if not self._stopped:
                self._wanted.wait(_REST_SECONDS if self._unchecked else next_round - time.monotonic())

    def list_unfetched(self) -> None:
        """After a lost disk, a vault that nobody opens would never be pruned or checked, and have only one copy."""
        with self._store.accounts.read() as tx:
            self._unchecked |= {name: None for name in tenants.ids(tx) if name not in self._store.states}

    def check_unused(self, seconds: float = _TURN_SECONDS) -> None:
        """Compares or fetches vaults one at a time, which leaves the other threads for commits."""
        store, deadline = self._store, time.monotonic() + seconds
        while self._unchecked and not self._stopped and time.monotonic() < deadline:
            name, _ = self._unchecked.popitem()
            state = store.states.get(name)
            with store.accounts.read() as tx:
                wanted = self._opener.needs_comparing(name, state) if state else tenants.get(tx, name) is not None
            if wanted and not store.copy_state(name).problem:
                store.shipper.wake(name)
                if store.shipper.wait(name, _ROUND_SECONDS):
                    return  # the shipper keeps trying this one. In an outage, the others would only join it

    def _survey(self) -> None:
        """Finds what the last run left unsent. It opens only the files that have changed since they were cached."""
        store = self._store
        for name in store.folder.vaults(".deleted"):
            with suppress(MemholdError):
                store.delete_vault(name)
        store.state_cache.load()
        # The accounts' uploads, and so every revocation, wait for the first of these two.
        copied, uncopied = partition(store.folder.vaults(), store.bucket.has_head)
        for name in uncopied:
            self._survey_vault(name)
        self.uncopied_found.set()
        for name in copied:
            self._survey_vault(name)
        store.state_cache.save()

    def _survey_vault(self, name: str) -> None:
        store = self._store
        if name in store.states:
            return
        try:
            with store.files.unless_open(name) as closed:
                if closed and (state := store.state_cache.get(name)):
                    store.note_state(name, state, None)
                elif closed and store.path(name).exists():
                    with file.peek(store.path(name)) as tx:
                        state, since = outbox.state(tx), outbox.waiting_since(tx)
                    if since is None:
                        store.state_cache.put(name, state)
                    store.note_state(name, state, since)
        except MemholdError:
            store.shipper.wake(name)  # which mends the file, or shows the fault in its status
