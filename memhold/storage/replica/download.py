"""Fills an empty data folder from the bucket. It only reads, so a server that uses the bucket is not fenced."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from memhold.clock import Clock
from memhold.errors import NotFound
from memhold.storage.accounts import erasures, tenants
from memhold.storage.replica import recovery, replay
from memhold.storage.replica.bucket import Bucket
from memhold.storage.replica.entries import Entry, chain_to
from memhold.storage.replica.errors import BadObject
from memhold.storage.replica.history import History
from memhold.storage.sqlite import file, outbox, restored
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS, DataFolder, kind_of


@dataclass(frozen=True)
class Downloaded:
    name: str  # the tenant's, or `accounts`
    of: int
    as_of: float | None  # None if nothing of it could be read
    damage: str | None


def download(bucket: Bucket, folder: DataFolder, clock: Clock, *, partial: bool = False) -> Iterator[Downloaded]:
    """With `partial`, a damaged history gives what comes before the damage, and the folder no longer follows it."""
    if not bucket.survey(tolerant=partial):
        raise NotFound("The bucket holds no copy under this prefix. Check MEMHOLD_S3_BUCKET and MEMHOLD_S3_PREFIX.")
    with ExitStack() as stack:
        drafts = {ACCOUNTS: stack.enter_context(folder.scratch())}
        end, damage = _fetch(bucket, ACCOUNTS, drafts[ACCOUNTS], partial)
        if end is None:
            raise BadObject(f"db/{ACCOUNTS}/", "holds no snapshot that can be read")
        with closing(SqliteFile(drafts[ACCOUNTS], "accounts", clock, lambda: None)) as database, database.read() as tx:
            found = [(tenant, erasures.recorded(tx, tenant.id)) for tenant in tenants.every(tx)]
        yield Downloaded(ACCOUNTS, len(found) + 1, end.at, damage)
        whole = damage is None
        for tenant, erased in found:
            draft = stack.enter_context(folder.scratch())
            end, damage = _fetch(bucket, tenant.id, draft, partial)
            whole = whole and damage is None
            if end:
                drafts[tenant.id] = draft
                highest = bucket.history(tenant.id).highest_id() if damage else 0
                with closing(SqliteFile(draft, "vault", clock, lambda: None)) as database, database.write() as tx:
                    restored.skip_lost_ids(tx, highest)
                    restored.apply_erasures(tx, erased, end.at if damage else None)
            yield Downloaded(tenant.name, len(found) + 1, end.at if end else None, damage)
        for name, draft in reversed(drafts.items()):  # the accounts last, since they mark the folder as in use
            if not whole:
                with closing(SqliteFile(draft, kind_of(name), clock)) as database, database.bookkeeping() as tx:
                    outbox.start_anew(tx)
            file.put_in_place(draft, folder.path(name))


def fetch_accounts(bucket: Bucket, path: Path) -> bool:
    """Writes the bucket's latest accounts to a new file. Returns False if the bucket holds no copy."""
    return bucket.survey() and _fetch(bucket, ACCOUNTS, path, partial=False)[0] is not None


def _fetch(bucket: Bucket, name: str, path: Path, partial: bool) -> tuple[Entry | None, str | None]:
    """The last entry restored, and the damage that it stops before."""
    history = bucket.history(name)
    try:
        chain = recovery.latest_chain(bucket, name)
        replay.rebuild(history, chain, path)
    except BadObject as error:
        if not partial:
            raise
        return _readable_part(history, path), error.message
    return chain[-1], None


def _readable_part(history: History, path: Path) -> Entry | None:
    entries = history.entries()
    while entries:
        chain = chain_to(entries[-1], entries)
        unusable = set(chain)
        if chain[0].is_snapshot:
            file.delete(path)
            try:
                replay.rebuild(history, chain, path)
            except BadObject as error:
                unusable = {next((entry for entry in chain if entry.key == error.key), chain[0])}
            else:
                return chain[-1]
        entries = [entry for entry in entries if entry not in unusable]
    return None
