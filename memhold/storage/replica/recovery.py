"""Brings a database back from the bucket when its file is missing, damaged or out of date."""

import logging
from contextlib import closing, nullcontext
from itertools import takewhile
from pathlib import Path
from typing import Literal

import apsw

from memhold.clock import Clock, iso
from memhold.storage.accounts.erasures import Erasures
from memhold.storage.replica import replay
from memhold.storage.replica.bucket import Bucket
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.errors import BadObject, CopyFault, Fenced
from memhold.storage.replica.upload import Upload
from memhold.storage.sqlite import file, outbox, restored, tables
from memhold.storage.sqlite.connection import Damaged, SqliteTx, connect
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS, DataFolder, kind_of

log = logging.getLogger(__name__)

Reason = Literal["missing", "damaged", "overtaken"]


def latest_chain(bucket: Bucket, name: str) -> list[Entry]:
    history, recorded = bucket.history(name), bucket.recorded_head(name)
    entries = history.recent()
    if recorded and (not entries or entries[-1].place < recorded.place):
        raise BadObject(recorded.key, "is missing")
    if not entries:
        raise BadObject(f"db/{name}/snapshots/", "is missing: there is no copy of this database to restore")
    return history.chain(entries[-1], entries)


def recover(bucket: Bucket, folder: DataFolder, name: str, reason: Reason, erased: Erasures, clock: Clock) -> int:
    """The file is closed, and stays as it is unless its replacement is ready. Returns how many it erased again."""
    path, chain = folder.path(name), latest_chain(bucket, name)
    if chain[-1].epoch > bucket.epoch:
        bucket.check_lease()
        raise CopyFault(f"{Fenced().message} Restart this one to take the bucket back.")
    with folder.scratch() as draft:
        replay.rebuild(bucket.history(name), chain, draft)
        with closing(connect(draft)) as connection:
            outbox.set_state(SqliteTx(connection), number=max(chain[-1].number, bucket.highest_sent.get(name, 0)))
        erased_again = 0
        salvaged = _salvage(path, draft, chain[-1]) if reason == "damaged" else 0
        with closing(SqliteFile(draft, kind_of(name), clock, on_commit=lambda: None)) as database:
            if name != ACCOUNTS:
                with database.write() as tx:
                    restored.skip_lost_ids(tx)
                    erased_again = restored.apply_erasures(tx, erased)
            # The gap in the ids is in the bucket before any id is given out, or a second loss could reuse them.
            upload = Upload(bucket, name, lambda: nullcontext(database))
            upload.compare(chain[-1:])
            upload.drain()
        if reason == "damaged" or (reason == "overtaken" and _holds_unsent(path)):
            kept = folder.set_aside(name, reason, clock())
            log.warning("The file of %s was %s, and is kept as %s.", name, reason, kept)
        file.put_in_place(draft, path)
    later = f", and {salvaged} later commits from its old file" if salvaged else ""
    log.info("Restored %s as of %s%s.", name, iso(chain[-1].at), later)
    return erased_again


def _holds_unsent(path: Path) -> bool:
    with file.peek(path) as tx:
        return outbox.last_due(tx) is not None or outbox.state(tx).head is None


def _salvage(damaged: Path, draft: Path, head: Entry) -> int:
    """Moves over the commits that had not been uploaded, if the damage spared them. Returns how many."""
    try:
        with closing(connect(damaged)) as source, replay.replaying(draft) as target:
            old, new = SqliteTx(source), SqliteTx(target)
            state = outbox.state(old)
            uploaded = Entry.parse(state.head)
            follows = (uploaded and uploaded.token == head.token) or outbox.holds(old, head.number, head.token)
            if not follows or state.shape != tables.shape(target):
                return 0
            count = 0
            with closing(outbox.commits(old, outbox.last_number(old))) as commits:
                later = (commit for commit in commits if commit.number > head.number)
                for commit in takewhile(lambda commit: commit.mark != "break", later):
                    replay.apply(target, [commit])
                    outbox.append(new, commit.at, "change", commit.changes)
                    count += 1
            if target.execute("PRAGMA foreign_key_check").fetchall():
                raise apsw.ConstraintError
            return count
    except (apsw.Error, Damaged, TypeError, ValueError) as error:
        log.warning("Nothing could be saved from %s: %s", damaged.name, type(error).__name__)
        return 0
