"""Commits that wait for upload, and how far the copy has got.

A commit's changes are stored in the transaction that makes them, so no crash can separate the two.
"""

import secrets
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, fields
from typing import Literal

import apsw

from memhold.storage.interface import Tx
from memhold.storage.sqlite import tables
from memhold.storage.sqlite.connection import Damaged, SqliteTx

# change: an ordinary commit.
# lazy:   a commit that is not worth an upload of its own, such as a use count. It goes with the next one.
# cut:    an empty commit at which an upload must end, so that a snapshot or a comparison can refer to this state.
# break:  the changes up to here were not all recorded, so the next upload must be a snapshot.
Mark = Literal["change", "lazy", "cut", "break"]

LARGEST_COMMIT = 16 << 20
_FOLD_EVERY = 256


@dataclass(frozen=True, slots=True)
class Commit:
    """`token` is random, and tells this commit from one with the same number on another server."""

    number: int
    token: str
    at: float
    mark: Mark = "change"
    changes: bytes = b""


@dataclass(frozen=True, slots=True)
class State:
    origin: str  # random, and shared by every restored descendant of this database
    shape: str
    epoch: int  # a lease under which this file was seen to agree with the bucket
    sole_since: int  # accounts only: since this lease, no other data folder has held one
    head: str | None  # the object that holds the last uploaded commit
    number: int  # that commit
    base: str | None  # the latest snapshot
    segments: int  # uploaded since the base
    segment_bytes: int
    changed_at: float | None  # when the first of those segments was made
    prunable_since: float | None  # when the oldest snapshot gained a successor


_STATE = ", ".join(field.name for field in fields(State))


def state(tx: Tx) -> State:
    row = tx.row(f"SELECT {_STATE} FROM replica_state")
    if row is None:
        raise Damaged("A database file has lost its state. Restore it from a backup.")
    return State(*row)


def set_state(tx: Tx, **values: object) -> None:
    tx.update("replica_state", {"id": 1}, values)


def start_anew(tx: SqliteTx) -> None:
    """Makes this a database that no bucket knows."""
    tx.execute("DELETE FROM replica_outbox")
    tx.execute("DELETE FROM replica_state")
    tx.insert("replica_state", {"id": 1, "origin": secrets.token_hex(8), "shape": tables.shape(tx.connection)})


def take_over(tx: Tx, replaced: Tx, at: float) -> None:
    """Makes this file the next step in the history of the one that it replaces."""
    tx.execute("DELETE FROM replica_outbox")
    set_state(tx, **asdict(state(replaced)) | {"shape": state(tx).shape})
    # The tokens let an upload that landed unrecorded be recognised.
    unsent = replaced.rows("SELECT number, token, at FROM replica_outbox")
    tx.execute_many("INSERT INTO replica_outbox VALUES (?, ?, ?, 'break', x'')", unsent)
    append(tx, at, "break")


def last_number(tx: Tx) -> int:
    return int(tx.value("SELECT coalesce((SELECT max(number) FROM replica_outbox), number) FROM replica_state"))


def append(tx: Tx, at: float, mark: Mark, changes: bytes = b"") -> Commit:
    if len(changes) > LARGEST_COMMIT:
        mark, changes = "break", b""
    commit = Commit(last_number(tx) + 1, secrets.token_hex(6), at, mark, changes)
    tx.execute("INSERT INTO replica_outbox VALUES (?, ?, ?, ?, ?)", commit.number, commit.token, at, mark, changes)
    if mark == "lazy" and commit.number % _FOLD_EVERY == 0:
        _fold_lazy(tx, commit.number)
    return commit


def cut(tx: Tx, at: float) -> Commit | None:
    """Makes an upload end at the present state. Returns None if the last upload already does."""
    return None if is_empty(tx) else append(tx, at, "cut")


def cut_for_snapshot(tx: Tx, at: float) -> None:
    """A snapshot will replace the waiting commits. They are emptied first, since they may hold text since deleted."""
    tx.execute("UPDATE replica_outbox SET changes = x'', mark = 'break' WHERE changes != x''")
    append(tx, at, "cut")


def last_commit(tx: Tx) -> Commit | None:
    """Without its changes."""
    row = tx.row("SELECT number, token, at, mark FROM replica_outbox ORDER BY number DESC LIMIT 1")
    return Commit(*row) if row else None


def holds_changes(tx: Tx) -> bool:
    return tx.row("SELECT 1 FROM replica_outbox WHERE mark = 'change' LIMIT 1") is not None


def _fold_lazy(tx: Tx, last: int) -> None:
    """Keeps the outbox small under endless reading. No upload ends on a lazy commit, so these are in none."""
    after = last_due(tx) or 0
    changes = merged(tx.column("SELECT changes FROM replica_outbox WHERE number > ? ORDER BY number", after))
    tx.execute("DELETE FROM replica_outbox WHERE number > ? AND number < ?", after, last)
    tx.update("replica_outbox", {"number": last}, {"changes": changes})


def merged(patchsets: Iterable[bytes]) -> bytes:
    with closing(apsw.ChangesetBuilder()) as builder:  # type: ignore[no-untyped-call]
        for patchset in patchsets:
            builder.add(patchset)
        return builder.output()


@contextmanager
def recording(connection: apsw.Connection, table_names: Sequence[str]) -> Iterator[apsw.Session]:
    """Take a patchset from it, never a changeset, which would also hold the text of deleted rows."""
    with closing(apsw.Session(connection, "main")) as session:
        for name in table_names:
            session.attach(name)
        yield session


def is_empty(tx: Tx) -> bool:
    return tx.row("SELECT 1 FROM replica_outbox LIMIT 1") is None


def last_due(tx: Tx) -> int | None:
    number: int | None = tx.value("SELECT number FROM replica_outbox WHERE mark != 'lazy' ORDER BY number DESC LIMIT 1")
    return number


def waiting_since(tx: Tx) -> float | None:
    at: float | None = tx.value("SELECT at FROM replica_outbox WHERE mark != 'lazy' ORDER BY number LIMIT 1")
    return at


def holds(tx: Tx, number: int, token: str) -> bool:
    return tx.row("SELECT 1 FROM replica_outbox WHERE number = ? AND token = ?", number, token) is not None


def has_break(tx: Tx) -> bool:
    return tx.row("SELECT 1 FROM replica_outbox WHERE mark = 'break' LIMIT 1") is not None


def commits(tx: SqliteTx, through: int) -> Generator[Commit, None, None]:
    sql = "SELECT number, token, at, mark, changes FROM replica_outbox WHERE number <= ? ORDER BY number"
    with closing(tx.connection.execute(sql, (through,))) as cursor:
        for row in cursor:
            yield Commit(*row)


def clear(tx: Tx, through: int) -> None:
    tx.execute("DELETE FROM replica_outbox WHERE number <= ?", through)


def forget_changes(tx: Tx, at: float, through: int | None = None) -> bool:
    """Removes the text of commits up to `through`, at the price of a snapshot. Returns whether there was any."""
    sql = "UPDATE replica_outbox SET changes = x'', mark = 'break' WHERE changes != x'' AND number <= ?"
    if not tx.execute(sql, last_number(tx) if through is None else through):
        return False
    append(tx, at, "break")
    return True
