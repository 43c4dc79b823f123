"""The SQLite store, with every database copied to a bucket and restored from it when needed."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from memhold.clock import DAY, Clock, system_clock
from memhold.errors import CannotStart, MemholdError, Unavailable
from memhold.storage.interface import CopyState, Tx
from memhold.storage.replica import recovery
from memhold.storage.replica.bucket import Bucket
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.errors import BadObject, BucketDown, BucketRefused, Fenced, WrongKey
from memhold.storage.replica.shipper import Pace, Shipper
from memhold.storage.replica.upkeep import Upkeep
from memhold.storage.replica.upload import Upload
from memhold.storage.sqlite import file, outbox
from memhold.storage.sqlite.connection import Damaged, StorageFault, Unwritable
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS, kind_of
from memhold.storage.sqlite.outbox import State
from memhold.storage.sqlite.store import OPEN_FILES, SqliteStore

log = logging.getLogger(__name__)

_Result = TypeVar("_Result")
_BRIEF_SECONDS = 1.5
_SKIP_CHECKS_SECONDS = 30


def _within(seconds: float, work: Callable[[], _Result]) -> _Result:
    """The work goes on after the time is up, and never holds up the process's exit."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="bucket", daemon=True).start()
    try:
        return future.result(seconds)
    except TimeoutError:
        raise BucketDown("The bucket is slow to answer.") from None


class ReplicatedStore(SqliteStore):
    """Locks are taken in this order: `history_lock`, `upload_lock` (the accounts' before a vault's), the file."""

    def __init__(
        self,
        folder: Path,
        bucket: Bucket,
        *,
        retention: float = 30 * DAY,
        clock: Clock = system_clock,
        pace: Pace | None = None,
        open_files: int = OPEN_FILES,
    ) -> None:
        self.bucket = bucket
        self.pace = pace or Pace()
        self.shipper = Shipper(self.ship, clock, self.pace)
        self.upkeep = Upkeep(self, retention)
        self.states: dict[str, State] = {}  # as last seen, so that upkeep opens no idle file
        self._locks: dict[tuple[str, str], threading.RLock] = {}
        self._claiming = threading.Lock()
        self._local: State | None = None
        self._looked_up: set[str] = set()
        self._compared: set[str] = set()
        self._suspect: set[str] = set()
        self._overtaken: set[str] = set()
        self._unborn: set[str] = set()  # vaults with no copy yet
        self._skip_checks_until = 0.0
        super().__init__(folder, open_files, clock)

    def create_vault(self, tenant_id: str) -> None:
        self.check_writable()
        super().create_vault(tenant_id)
        self._compared.add(tenant_id)
        self._unborn.add(tenant_id)
        self.shipper.wake(tenant_id)

    def delete_vault(self, tenant_id: str) -> None:
        self.check_writable()
        with file.disk_faults():
            self.folder.tombstone(tenant_id).touch()
        super().delete_vault(tenant_id)
        self.shipper.wake(tenant_id)

    def fault(self) -> str | None:
        return "a newer server has taken over its bucket, so it is fenced" if self.bucket.fenced else super().fault()

    def close(self) -> None:
        self.upkeep.stop()
        self.upkeep.surveyed.wait(self.pace.drain)  # so that what an earlier run left unsent is drained too
        if behind := self.shipper.stop(drain=not self.bucket.fenced):
            log.warning("%d databases have changes that are not in the bucket. Keep the data folder.", len(behind))
        elif self.bucket.epoch:
            with suppress(Unavailable):
                _within(2 * _BRIEF_SECONDS, self.bucket.save_heads)
        super().close()

    def check_writable(self) -> None:
        if self.bucket.fenced:
            raise Fenced

    def mend(self, name: str) -> Damaged:
        self.note_damage(name)
        self.shipper.wake(name)  # which opens the file, and so restores it
        return Damaged("Nothing was changed: a database file is damaged, and is being restored. Try again shortly.")

    def note_damage(self, name: str) -> None:
        self._suspect.add(name)
        self.files.retire(name)

    def await_copy(self, name: str) -> str | None:
        problem = self.shipper.wait(name, self.pace.patience)
        if problem is None:
            return None
        return (
            f"The change holds on this server, but has not reached the backup. {problem} "
            "If the server's disk is lost before it does, make the change again."
        )

    def copy_state(self, name: str) -> CopyState:
        state = self.shipper.state(name)
        return replace(state, problem=Fenced().message) if self.bucket.fenced else state

    def scrub(self, name: str, through: int | None = None) -> None:
        """Commits that are uploaded leave the outbox. Any that are not must be given up for a whole snapshot."""
        with self.reading(name) as tx:
            through = outbox.last_due(tx) or 0
        self.shipper.wait(name, self.pace.patience / 2)
        super().scrub(name, through)

    def probe(self) -> str | None:
        """Why the bucket cannot be used now. An idle server would not learn that until its next write."""
        try:
            _within(self.pace.patience, self.confirm_lease)
        except MemholdError as error:
            return error.message
        return None

    def confirm_lease(self) -> None:
        self.hold_lease()
        self.bucket.check_lease()

    def history_lock(self, name: str) -> threading.RLock:
        """Held to add a snapshot, to prune, and to read old objects."""
        return self._locks.setdefault(("history", name), threading.RLock())

    def upload_lock(self, name: str) -> threading.RLock:
        return self._locks.setdefault(("upload", name), threading.RLock())

    def upload(self, name: str, opened: SqliteFile | None = None) -> Upload:
        return Upload(self.bucket, self.folder, name, lambda: nullcontext(opened) if opened else self.files.lease(name))

    def ship(self, name: str) -> None:
        """Uploads what is waiting, on the calling thread."""
        self.hold_lease()
        if name != ACCOUNTS and not self.path(name).exists() and self.folder.tombstone(name).exists():
            self.remove_copies(name)
            return
        upload = self.upload(name)
        with self.upload_lock(name):
            try:
                state = upload.state()
                if name not in self._compared and not self._compare(name, upload, self._entries_from(name, state)):
                    self.files.retire(name)
                upload.drain(self._ship_unborn if name == ACCOUNTS else lambda: None)
                self.states[name] = upload.state()
            except Damaged:
                self.note_damage(name)
                raise
            self._unborn.discard(name)
        self.upkeep.consider(name)

    def hold_lease(self, *, take_over: bool = False) -> None:
        """A start that found the bucket down takes its lease later, but then yields to any server started since."""
        self.check_writable()
        if not self.bucket.epoch:
            with self._claiming:
                if not self.bucket.epoch:
                    self.bucket.claim(self._local, take_over=take_over)
                    self.upkeep.nudge()

    def remove_copies(self, tenant_id: str) -> None:
        self._unborn.discard(tenant_id)
        with self.history_lock(tenant_id), self.upload_lock(tenant_id):
            self.bucket.check_lease()
            self.bucket.history(tenant_id).remove()
            self.bucket.forget_head(tenant_id)
            self.states.pop(tenant_id, None)
            self.folder.tombstone(tenant_id).unlink(missing_ok=True)

    def note_state(self, name: str, tx: Tx) -> None:
        """Takes up what an earlier run left waiting."""
        state = self.states[name] = outbox.state(tx)
        since, head = outbox.waiting_since(tx), Entry.parse(state.head)
        if head:
            self.shipper.note_copied(name, head.at)
        unchecked = self.needs_comparing(name, state)
        if name != ACCOUNTS and (state.base is None or (unchecked and self.bucket.began_empty)):
            self._unborn.add(name)
        if since is not None or head is None or unchecked:
            self.shipper.wake(name, waited=0 if since is None else max(self.clock() - since, 0))

    def needs_comparing(self, name: str, state: State) -> bool:
        """Whether another server may have written this database since the file last agreed with the bucket."""
        sole_since = self.bucket.sole_since or (self._local.sole_since if self._local else 0)
        return name not in self._compared and state.head is not None and state.epoch < sole_since

    def _start(self) -> None:
        try:
            self._take_lease()
            with self.accounts.read():
                pass
        except MemholdError as error:
            with suppress(MemholdError):
                self.files.close()
            raise CannotStart(f"The server cannot start with this bucket. {error.message}") from error
        self.shipper.start()
        self.upkeep.start()

    def _take_lease(self) -> None:
        path = self.path(ACCOUNTS)
        if not path.exists() and not self.bucket.survey():
            self.create_accounts()
        if path.exists():
            with suppress(Damaged), file.peek(path) as tx:
                self._local = outbox.state(tx)
        if self._local is None or not self._local.epoch:
            # Nothing to serve without the bucket, or never used with one: a mistake in the settings must show now.
            self.hold_lease(take_over=True)
            return
        try:
            _within(self.pace.patience, lambda: self.hold_lease(take_over=True))
        except BucketDown as error:
            level = logging.ERROR if isinstance(error, BucketRefused) else logging.WARNING
            log.log(level, "Starting without the bucket; changes wait in the data folder. %s", error.message)

    def _open_file(self, name: str) -> SqliteFile:
        if name != ACCOUNTS and self.folder.tombstone(name).exists():
            raise StorageFault("This team has been deleted.")
        reason: recovery.Reason = "missing"
        if self.path(name).exists():
            try:
                opened = self._open_unless_overtaken(name)
            except Damaged:
                reason = "damaged"
            else:
                if opened:
                    return opened
                reason = "overtaken"
        self.hold_lease()
        erased = [] if name == ACCOUNTS else self.erased_ids(name)
        erased_again = recovery.recover(self.bucket, self.folder, name, reason, erased, self.clock)
        self.note_replaced(name)
        # A damaged file cannot be scrubbed, only deleted, so it is spared unless it may have missed an erasure.
        taken_over = self._local is not None and self._local.sole_since not in (0, self.bucket.sole_since)
        if reason == "overtaken" or erased_again or taken_over:
            self.scrub_set_aside(name)
        return self._connect(name)

    def note_replaced(self, name: str) -> None:
        """A new file, which goes on from the end of the bucket's history, has taken the old one's place."""
        self.generations[name] += 1
        self._compared.add(name)
        self._overtaken.discard(name)
        self._suspect.discard(name)
        self.states.pop(name, None)
        self.shipper.wake(name)

    def _connect(self, name: str) -> SqliteFile:
        return SqliteFile(self.path(name), kind_of(name), self.clock, on_commit=lambda: self.shipper.wake(name))

    def _open_unless_overtaken(self, name: str) -> SqliteFile | None:
        if name in self._overtaken:
            return None
        if name in self._suspect:
            with file.disk_faults():
                if not file.is_whole(self.path(name)):
                    raise Damaged("The file is damaged.")
            self._suspect.discard(name)
        opened, usable = self._connect(name), False
        try:
            usable = name in self._looked_up or self._first_look(name, opened)
        finally:
            if not usable:
                opened.close()
        return opened if usable else None

    def _first_look(self, name: str, opened: SqliteFile) -> bool:
        """Once a run. Even with no other server, the disk may have been put back from an older snapshot."""
        upload = self.upload(name, opened)
        state, entries = upload.state(), None
        if self.needs_comparing(name, state):
            self.hold_lease()
            entries = self._entries_from(name, state)
        elif name not in self._compared and self.bucket.epoch and time.monotonic() > self._skip_checks_until:
            try:
                entries = _within(_BRIEF_SECONDS, lambda: self._entries_from(name, state))
            except BucketDown:
                self._skip_checks_until = time.monotonic() + _SKIP_CHECKS_SECONDS
        with suppress(Unwritable):  # a comparison writes only once it has found that the two agree
            if entries is not None and not self._compare(name, upload, entries):
                return False
        if name not in self._compared:
            self.shipper.wake(name)  # it compares before it uploads
        with opened.read() as tx:
            self.note_state(name, tx)
        self._looked_up.add(name)
        return True

    def _entries_from(self, name: str, state: State) -> list[Entry]:
        head = Entry.parse(state.head)
        return self.bucket.history(name).entries(head.place if head else "")

    def _compare(self, name: str, upload: Upload, entries: list[Entry]) -> bool:
        agrees = upload.compare(entries) == "agrees"
        (self._compared if agrees else self._overtaken).add(name)
        return agrees

    def _ship_unborn(self) -> None:
        """The accounts must never name a tenant of which the bucket has no vault."""
        self.upkeep.surveyed.wait()
        for name in list(self._unborn):
            # One vault's own fault must not hold back everyone's revocations. Its status shows it.
            with suppress(StorageFault, BadObject, WrongKey):
                self.ship(name)
