"""Proves a copy by restoring it."""

from contextlib import closing
from dataclasses import dataclass, field

import apsw

from memhold.storage.replica import replay
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.errors import BadObject, CopyFault, WrongKey
from memhold.storage.replica.history import History
from memhold.storage.replica.objects import in_parallel
from memhold.storage.replica.store import ReplicatedStore
from memhold.storage.sqlite import outbox, tables
from memhold.storage.sqlite.connection import Damaged, connect
from memhold.storage.sqlite.folder import ACCOUNTS

_MOST_PROBLEMS = 20
_TRIES = 5


@dataclass
class Verdict:
    objects: int = 0
    rows: int = 0
    problems: list[str] = field(default_factory=list)

    def add(self, problem: str) -> None:
        if problem not in self.problems and len(self.problems) < _MOST_PROBLEMS:
            self.problems.append(problem)


def verify(store: ReplicatedStore, name: str) -> Verdict:
    """Restores the latest commit and compares every row with the live file, then opens every object kept.

    Damage is reported in the verdict. A bucket that cannot be reached raises, since that proves nothing.
    """
    verdict = Verdict()
    store.confirm_lease()
    with store.history_lock(name):
        for check in (_check_own_objects, _check_restore, _check_history):
            try:
                check(store, name, verdict)
            except (BadObject, WrongKey) as error:
                verdict.add(error.message)
            except Damaged:
                store.opener.note_damage(name)
                verdict.add("The live file is damaged. Its next use restores it from the bucket.")
    return verdict


def _check_own_objects(store: ReplicatedStore, name: str, verdict: Verdict) -> None:
    store.ship(name)
    store.bucket.keys.fetch(name)
    if name == ACCOUNTS:
        store.bucket.verify_own_objects()


def _check_restore(store: ReplicatedStore, name: str, verdict: Verdict) -> None:
    history = store.bucket.history(name)
    end, expected = _uploaded_moment(store, name)
    with store.folder.scratch() as path:
        replay.rebuild(history, history.chain(end, history.recent()), path)
        with closing(connect(path)) as connection:
            if fault := _structural_fault(connection):
                verdict.add(f"The restored file is not sound: {fault}")
            found = tables.digests(connection)
    verdict.rows = sum(count for count, _ in found.values())
    if differing := sorted(table for table in expected | found if expected.get(table) != found.get(table)):
        verdict.add(f"The restored file differs from the live one in: {', '.join(differing)}.")


def _uploaded_moment(store: ReplicatedStore, name: str) -> tuple[Entry, dict[str, tuple[int, int]]]:
    """An entry, and what the live file held at its last commit. Writes and uploads go on meanwhile."""
    for _ in range(_TRIES):
        store.ship(name)
        with store.files.lease(name) as opened, opened.pinned() as (view, cut):
            head = Entry.parse(outbox.state(view).head)
            expected = tables.digests(view.connection)
        if cut is None and head:
            return head, expected
        store.ship(name)
        # A snapshot forced by an erasure passes over the cut, and then no entry ends there.
        for entry in store.bucket.history(name).entries(head.place if head else ""):
            if cut and entry.token == cut.token:
                return entry, expected
    raise CopyFault("The bucket does not list what was just uploaded. Try again.")


def _structural_fault(connection: apsw.Connection) -> str | None:
    if (result := connection.pragma("integrity_check", 1)) != "ok":
        return str(result)
    sql = (
        "SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE%USING fts5 %' OR sql LIKE '%USING fts5(%'"
    )
    for (index,) in connection.execute(sql).fetchall():
        try:
            connection.execute(f"INSERT INTO {index!s} ({index!s}, rank) VALUES ('integrity-check', 1)")
        except apsw.CorruptError:
            return f"the index {index!s} does not match its table"
    return None


def _check_history(store: ReplicatedStore, name: str, verdict: Verdict) -> None:
    history = store.bucket.history(name)
    floor, state = history.floor(), store.states.get(name)
    entries = history.entries(floor)
    needed = {state.head, state.base} if state else set()
    for problem, count, references in in_parallel(lambda entry: _open(history, entry), entries, 8):
        verdict.objects += count
        needed |= references
        if problem:
            verdict.add(problem)
    for key in sorted(filter(None, needed - {entry.key for entry in entries})):
        entry = Entry.parse(key)
        if entry and (entry.place > floor or (entry.place == floor and entry.is_snapshot)):
            verdict.add(BadObject(key, "is missing").message)


def _open(history: History, entry: Entry) -> tuple[str | None, int, set[str | None]]:
    """What is wrong with an entry, how many objects it has, and the keys that it builds on."""
    try:
        header = history.read(entry.key)[0]
        parts = history.part_keys(entry, header) if entry.is_snapshot else []
        for key in parts:
            history.read(key)
    except BadObject as error:
        return error.message, 1, set()
    return None, 1 + len(parts), {header.get("previous"), header.get("base")}
