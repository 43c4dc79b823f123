"""Moves one database's outbox to the bucket. Only a snapshot keeps the file open while it waits for the network."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from typing import Literal

from memhold.storage.replica.bucket import Bucket
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.restore_point import CLOCK_SLACK_SECONDS
from memhold.storage.sqlite import outbox
from memhold.storage.sqlite.connection import SqliteTx
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS
from memhold.storage.sqlite.outbox import Commit, State
from memhold.storage.vault import counters

SEGMENT_BYTES = 1 << 20
# An upload that finds another copy being made gives up its thread and its lock, and is retried.
_FREEZE_WAIT_SECONDS = 2

OpenFile = Callable[[], AbstractContextManager[SqliteFile]]


class Upload:
    """The caller holds the lease, and lets only one of `drain` and `compare` run at a time for a database."""

    def __init__(self, bucket: Bucket, name: str, opened: OpenFile) -> None:
        self._bucket = bucket
        self._name = name
        self._opened = opened
        self._history = bucket.history(name)

    def state(self) -> State:
        with self._opened() as database, database.read() as tx:
            return outbox.state(tx)

    def drain(self, before_sending: Callable[[], None] = lambda: None) -> None:
        """Uploads every commit made before the call, except lazy ones that nothing follows."""
        with self._opened() as database, database.read() as tx:
            through = outbox.last_due(tx) or 0
        while True:
            with self._opened() as database, database.read() as tx:
                state = outbox.state(tx)
                parent = None if outbox.has_break(tx) else Entry.parse(state.head)
                commits = _batch(tx, through) if parent else []
                header = self._header(tx)
            if parent is None:
                self._snapshot_as_head(state, before_sending)
            elif commits:
                before_sending()
                entry = self._entry(commits[-1], parent.token)
                size = self._history.put_segment(entry, header, commits)
                self._bucket.check_lease()
                self._accept(entry, size)
            if parent and (not commits or commits[-1].number >= through):
                return

    def compare(self, entries: list[Entry]) -> Literal["agrees", "overtaken"]:
        """`entries` are the bucket's, from this file's head on. Mends any difference that loses nothing."""
        with self._opened() as database:
            with database.read() as tx:
                state = outbox.state(tx)
                latest = entries[-1] if entries else None
                landed = latest is not None and outbox.holds(tx, latest.number, latest.token)
            head = Entry.parse(state.head)
            if latest and not landed and (head is None or latest.token != head.token):
                return "overtaken"
            if latest is None and head:
                # The bucket is new, or has lost the end of this history.
                with database.bookkeeping() as tx:
                    outbox.append(tx, database.clock(), "break")
                    outbox.set_state(tx, base=None)
            if self._name == ACCOUNTS or state.epoch < self._bucket.sole_since:
                with database.bookkeeping() as tx:
                    outbox.set_state(tx, epoch=self._bucket.epoch, sole_since=self._bucket.sole_since)
        if self._name == ACCOUNTS:
            self._bucket.note_origin(state.origin)
        if latest and landed:
            self._accept(latest, 0)
        return "agrees"

    def snapshot_beside(self, catch_up: Callable[[], bool]) -> None:
        """Adds a snapshot while segments go on being uploaded, so that a large one causes no lag.

        `catch_up` waits for another thread to upload the commits made so far, and says whether it did.
        """
        with self._opened() as database, database.frozen(lambda tx: outbox.cut(tx, database.clock())) as frozen:
            before, cut = outbox.state(frozen.view), outbox.last_commit(frozen.view)
            head = Entry.parse(before.head)
            if head is None or outbox.has_break(frozen.view):
                return  # the next upload is a snapshot anyway
            # Waiting commits can hold text that was deleted since, so another snapshot must follow this one.
            needs_successor = outbox.holds_changes(frozen.view)
            frozen.check()
            entry = self._entry(cut or Commit(head.number, head.token, head.at))
            if not catch_up():
                return
            self._history.put_snapshot(entry, self._header(frozen.view), frozen)
        self._bucket.check_lease()
        with self._opened() as database, database.bookkeeping(sync=False) as tx:
            now = outbox.state(tx)
            if now.base == before.base:
                outbox.set_state(
                    tx,
                    base=entry.key,
                    segments=max(now.segments - before.segments, 0),
                    segment_bytes=max(now.segment_bytes - before.segment_bytes, 0),
                    changed_at=entry.at if needs_successor or now.number > entry.number else None,
                    prunable_since=entry.at if now.prunable_since is None else now.prunable_since,
                )

    def _snapshot_as_head(self, state: State, before_sending: Callable[[], None]) -> None:
        # These requests come first so that, during an outage, no retry reads the whole file.
        self._bucket.check_lease()
        if state.base is None:
            self._bucket.keys.ensure(self._name)
        with (
            self._opened() as database,
            database.frozen(lambda tx: outbox.cut_for_snapshot(tx, database.clock()), _FREEZE_WAIT_SECONDS) as frozen,
        ):
            frozen.check()
            cut = outbox.last_commit(frozen.view)
            assert cut is not None
            before_sending()
            entry = self._entry(cut)
            self._history.put_snapshot(entry, self._header(frozen.view), frozen)
        self._bucket.check_lease()
        self._accept(entry, 0)

    def _entry(self, last: Commit, parent: str | None = None) -> Entry:
        sent = self._bucket.highest_sent
        sent[self._name] = max(sent.get(self._name, 0), last.number)
        return Entry.ending_with(last, self._name, self._bucket.epoch, parent)

    def _header(self, tx: SqliteTx) -> dict[str, object]:
        state = outbox.state(tx)
        ids = 0 if self._name == ACCOUNTS else counters.current(tx, "id")
        return {"previous": state.base and state.head, "base": state.base, "shape": state.shape, "ids": ids}

    def _accept(self, entry: Entry, size: int) -> None:
        """Needs no fsync: if it is lost, `compare` finds the upload again by its token."""
        with self._opened() as database, database.bookkeeping(sync=False) as tx:
            if not outbox.holds(tx, entry.number, entry.token):
                return  # a restore replaced the file meanwhile
            state = outbox.state(tx)
            outbox.clear(tx, entry.number)
            outbox.set_state(tx, head=entry.key, number=entry.number, epoch=self._bucket.epoch)
            if entry.is_snapshot:
                outbox.set_state(tx, base=entry.key, segments=0, segment_bytes=0, changed_at=None)
                if state.base and state.prunable_since is None:
                    outbox.set_state(tx, prunable_since=entry.at)
            else:
                changed_at = entry.at if state.changed_at is None else state.changed_at
                outbox.set_state(
                    tx, segments=state.segments + 1, segment_bytes=state.segment_bytes + size, changed_at=changed_at
                )
        self._bucket.note_head(entry)


def _batch(tx: SqliteTx, through: int) -> list[Commit]:
    """The commits of one segment. It ends where the clock was set back, so that a listing shows both times."""
    batch: list[Commit] = []
    size = 0
    with closing(outbox.commits(tx, through)) as commits:
        for commit in commits:
            if batch and commit.at < batch[-1].at - CLOCK_SLACK_SECONDS:
                due = [index for index, earlier in enumerate(batch) if earlier.mark != "lazy"]
                if due:
                    return batch[: due[-1] + 1]
            batch.append(commit)
            size += len(commit.changes)
            if commit.mark == "cut" or (size >= SEGMENT_BYTES and commit.mark != "lazy"):
                break
    return batch
