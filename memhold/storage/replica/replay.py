"""Builds a database file from a snapshot and the segments after it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from memhold.storage.replica import sealing
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.errors import BadObject
from memhold.storage.replica.history import History
from memhold.storage.replica.objects import in_parallel
from memhold.storage.sqlite import outbox, tables
from memhold.storage.sqlite.connection import SqliteTx, Unwritable, connect
from memhold.storage.sqlite.folder import has_room

_SEGMENTS_AT_ONCE = 12
# The file has just been written, so if SQLite finds it read-only, that is its header's doing.
_MISFITS: tuple[type[Exception], ...] = (
    *(apsw.AbortError, apsw.ConstraintError, apsw.CorruptError, apsw.MismatchError, apsw.NotADBError),
    *(apsw.ReadOnlyError, apsw.SchemaChangeError, apsw.SQLError, apsw.TooBigError, UnicodeDecodeError),
)


def rebuild(history: History, chain: Sequence[Entry], path: Path, through: int | None = None) -> None:
    """Writes a new file at `path`. With `through`, commits after the one of that number are left out."""
    snapshot, segments = chain[0], chain[1:]
    path.touch(mode=0o600, exist_ok=False)
    with path.open("wb") as target:
        for part in history.snapshot_bytes(snapshot):
            if not has_room(path.parent, len(part)):
                raise Unwritable("The disk has no room for a restored copy of this database. Make the disk larger.")
            target.write(part)
    key, size = snapshot.key, 0
    try:
        with replaying(path) as connection:
            # A snapshot is the live file as it was, with the commits that then waited for upload.
            connection.execute("DELETE FROM replica_outbox")
            shape = tables.shape(connection)
            fetched = in_parallel(history.read, (segment.key for segment in segments), _SEGMENTS_AT_ONCE)
            for segment, (header, body) in zip(segments, fetched, strict=True):
                key, size = segment.key, size + len(body)
                if header.get("shape") != shape:
                    raise BadObject(key, "was made for other tables than its snapshot has")
                commits = sealing.unpack_commits(key, body)
                apply(connection, (commit for commit in commits if through is None or commit.number <= through))
            if segments and connection.execute("PRAGMA foreign_key_check").fetchall():
                raise BadObject(key, "ends a history that leaves rows without their parents")
            outbox.set_state(
                SqliteTx(connection),
                head=chain[-1].key,
                number=chain[-1].number,
                epoch=0,
                base=snapshot.key,
                segments=len(segments),
                segment_bytes=size,
                changed_at=segments[0].at if segments else None,
                prunable_since=0,
            )
    except _MISFITS as error:
        raise BadObject(key, f"does not fit what comes before it ({type(error).__name__})") from error


@contextmanager
def replaying(path: Path) -> Iterator[apsw.Connection]:
    """One transaction on a scratch file, set up so that each recorded change happens exactly once.

    What a cascade or a trigger did to a replicated table was recorded too, so both are off. Triggers that feed a
    full-text index stay on.
    """
    with closing(connect(path)) as connection:
        connection.execute(
            "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF; "
            "PRAGMA cache_size = -8192"
        ).fetchall()
        indexes = set(tables.virtual(connection))
        triggers = connection.execute("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'").fetchall()
        paused = {name: sql for name, sql in triggers if indexes.isdisjoint(re.findall(r"\w+", str(sql)))}
        with connection:
            for name in paused:
                connection.execute(f'DROP TRIGGER "{name!s}"')
            yield connection
            for sql in paused.values():
                connection.execute(str(sql))


def apply(connection: apsw.Connection, commits: Iterable[outbox.Commit]) -> None:
    """Any conflict raises."""
    changes = outbox.merged(commit.changes for commit in commits)
    apsw.Changeset.apply(changes, connection, flags=apsw.SQLITE_CHANGESETAPPLY_NOSAVEPOINT)
