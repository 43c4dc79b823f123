"""The SQLite store, with every database copied to a bucket and restored from it when needed."""

import logging
import threading
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from memhold.clock import DAY, Clock, system_clock
from memhold.errors import CannotStart, MemholdError, Unavailable
from memhold.storage.interface import NOT_FETCHED, CopyState
from memhold.storage.replica.bucket import Bucket
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.errors import BadObject, BucketDown, BucketRefused, Fenced, WrongKey
from memhold.storage.replica.objects import within
from memhold.storage.replica.opening import Opener
from memhold.storage.replica.shipper import Pace, Shipper
from memhold.storage.replica.state_cache import StateCache
from memhold.storage.replica.upkeep import Upkeep
from memhold.storage.replica.upload import Upload
from memhold.storage.sqlite import file, outbox
from memhold.storage.sqlite.connection import Damaged, StorageFault
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS, DataFolder
from memhold.storage.sqlite.outbox import State
from memhold.storage.sqlite.store import OPEN_FILES, SqliteStore

log = logging.getLogger(__name__)

_LAST_REQUEST_SECONDS = 3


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
        snapshot_every: int | None = None,
        backup_key: bytes | None = None,
    ) -> None:
        self.bucket = bucket
        self.pace = pace or Pace()
        self.shipper = Shipper(self.ship, clock, self.pace)
        self.opener = Opener(self)
        self.upkeep = Upkeep(self, self.opener, retention, snapshot_every)
        self.accounts_at_start: State | None = None  # None if the data folder had none
        self.states: dict[str, State] = {}  # as last seen, so that upkeep opens no idle file
        self.state_cache = StateCache(DataFolder(folder))
        self._locks: dict[tuple[str, str], threading.RLock] = {}
        self._claiming = threading.Lock()
        self._never_copied: set[str] = set()
        super().__init__(folder, open_files, clock, backup_key)

    def create_vault(self, tenant_id: str) -> None:
        self.check_writable()
        super().create_vault(tenant_id)
        self.opener.note_created(tenant_id)
        self._never_copied.add(tenant_id)
        self.shipper.wake(tenant_id)

    def delete_vault(self, tenant_id: str) -> None:
        self.check_writable()
        with file.disk_faults():
            self.folder.tombstone(tenant_id).touch()
        super().delete_vault(tenant_id)
        self.state_cache.forget(tenant_id)
        self.shipper.wake(tenant_id)

    def fingerprint(self, tenant_id: str) -> str | None:
        if tenant_id not in self.states and not self.path(tenant_id).exists():
            return NOT_FETCHED
        return super().fingerprint(tenant_id)

    def fault(self) -> str | None:
        return "a newer server has taken over its bucket, so it is fenced" if self.bucket.fenced else super().fault()

    def close(self) -> None:
        self.upkeep.stop()
        self.upkeep.surveyed.wait(self.pace.drain)  # so that what an earlier run left unsent is drained too
        if behind := self.shipper.stop(drain=not self.bucket.fenced):
            log.warning("%d databases have changes that are not in the bucket. Keep the data folder.", len(behind))
        elif self.bucket.epoch:
            with suppress(Unavailable):
                within(_LAST_REQUEST_SECONDS, self.bucket.save_heads)
        super().close()
        self.state_cache.save()

    def check_writable(self) -> None:
        if self.bucket.fenced:
            raise Fenced

    def mend(self, name: str) -> Damaged:
        self.opener.note_damage(name)
        self.shipper.wake(name)  # which opens the file, and so restores it
        return Damaged("Nothing was changed: a database file is damaged, and is being restored. Try again shortly.")

    def await_copy(self, name: str) -> str | None:
        problem = self.shipper.wait(name, self.pace.timeout)
        if problem is None:
            return None
        return (
            f"The change holds on this server, but has not reached the backup. {problem} "
            "If the server's disk is lost before it does, make the change again."
        )

    def copy_state(self, name: str) -> CopyState:
        state = self.shipper.state(name)
        return replace(state, problem=Fenced().message) if self.bucket.fenced else state

    def scrub(self, name: str) -> None:
        """Commits that are uploaded leave the outbox. Any that are not must be given up for a whole snapshot."""
        with self.reading(name) as tx:
            through = outbox.last_due(tx) or 0
        self.shipper.wait(name, self.pace.timeout / 2)
        with self.files.lease(name) as opened:
            self._scrub(name, opened, through)

    def probe(self) -> str | None:
        """Why the bucket cannot be used now. An idle server would not learn that until its next write."""
        try:
            within(self.pace.timeout, self.confirm_lease)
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
        return Upload(self.bucket, name, lambda: nullcontext(opened) if opened else self.files.lease(name))

    def ship(self, name: str) -> None:
        """Uploads what is waiting, on the calling thread."""
        self.hold_lease()
        if name != ACCOUNTS and not self.path(name).exists() and self.folder.tombstone(name).exists():
            self.remove_copies(name)
            return
        upload = self.upload(name)
        with self.upload_lock(name):
            try:
                self.opener.compare_once(name, upload)
                upload.drain(self._ship_never_copied if name == ACCOUNTS else lambda: None)
                self.states[name] = upload.state()
            except Damaged:
                self.opener.note_damage(name)
                raise
            self._never_copied.discard(name)
        self.upkeep.consider(name)

    def hold_lease(self, *, take_over: bool = False) -> None:
        """Takes the bucket's lease if this server has none yet.

        A server that started during an outage takes it late, and is fenced if another server has started since.
        """
        self.check_writable()
        if not self.bucket.epoch:
            with self._claiming:
                if not self.bucket.epoch:
                    self.bucket.claim(self.accounts_at_start, take_over=take_over)
                    self.upkeep.nudge()

    def remove_copies(self, tenant_id: str) -> None:
        self._never_copied.discard(tenant_id)
        with self.history_lock(tenant_id), self.upload_lock(tenant_id):
            self.bucket.check_lease()
            self.bucket.history(tenant_id).remove()
            self.bucket.forget_head(tenant_id)
            self.states.pop(tenant_id, None)
            self.folder.tombstone(tenant_id).unlink(missing_ok=True)

    def note_state(self, name: str, state: State, waiting_since: float | None) -> None:
        """Remembers a file's state, and schedules the upload of whatever an earlier run left unsent."""
        self.states[name] = state
        head = Entry.parse(state.head)
        if head:
            self.shipper.note_copied(name, head.at)
        unchecked = self.opener.needs_comparing(name, state)
        if name != ACCOUNTS and (state.base is None or (unchecked and self.bucket.began_empty)):
            self._never_copied.add(name)
        if waiting_since is not None or head is None or name in self._never_copied:
            waited = 0 if waiting_since is None else max(self.clock() - waiting_since, 0)
            self.shipper.wake(name, waited, backlog=name != ACCOUNTS)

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
                self.accounts_at_start = outbox.state(tx)
        if self.accounts_at_start is None or not self.accounts_at_start.epoch:
            # Nothing to serve without the bucket, or never used with one: a mistake in the settings must show now.
            self.hold_lease(take_over=True)
            return
        try:
            within(self.pace.timeout, lambda: self.hold_lease(take_over=True))
        except BucketDown as error:
            level = logging.ERROR if isinstance(error, BucketRefused) else logging.WARNING
            log.log(level, "Starting without the bucket; changes wait in the data folder. %s", error.message)

    def _open_file(self, name: str) -> SqliteFile:
        self.state_cache.forget(name)
        return self.opener.open(name)

    def _close_file(self, name: str, opened: SqliteFile) -> None:
        state = None
        try:
            with suppress(StorageFault), opened.read() as tx:
                state = outbox.state(tx) if outbox.waiting_since(tx) is None else None
        finally:
            opened.close()
        if state and name != ACCOUNTS:
            self.state_cache.put(name, state)

    def _ship_never_copied(self) -> None:
        """Runs before the accounts are uploaded, so that they never name a tenant whose vault is not in the bucket."""
        self.upkeep.uncopied_found.wait()
        for name in list(self._never_copied):
            # One vault's own fault must not hold back everyone's revocations. Its status shows it.
            with suppress(StorageFault, BadObject, WrongKey):
                self.ship(name)
