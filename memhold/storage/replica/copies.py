"""What an operator can ask of one database's copy, beside verifying and rewinding it."""

from dataclasses import dataclass

from memhold.storage.accounts import tenants
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.errors import BadObject
from memhold.storage.replica.store import ReplicatedStore
from memhold.storage.sqlite import outbox
from memhold.storage.sqlite.folder import ACCOUNTS


@dataclass(frozen=True)
class Holdings:
    earliest: float | None
    latest: float | None
    snapshots: list[tuple[float, int]]  # each one's time and bytes
    objects: int
    bytes: int


def holdings(store: ReplicatedStore, name: str) -> Holdings:
    listed = list(store.bucket.history(name).listing())
    entries = sorted(filter(None, (Entry.parse(item.key) for item in listed)), key=lambda entry: entry.place)
    bulk = [item for item in listed if "/log/" not in item.key]
    snapshots = [
        (entry.at, sum(item.size for item in bulk if item.key.rpartition("/")[2].startswith(entry.place)))
        for entry in entries
        if entry.is_snapshot
    ]
    earliest, latest = snapshots[0][0] if snapshots else None, entries[-1].at if entries else None
    return Holdings(earliest, latest, snapshots, len(listed), sum(item.size for item in listed))


def copy_now(store: ReplicatedStore, name: str) -> None:
    """Uploads all that waits, use counts included, and adds a snapshot if anything changed since the last."""
    store.confirm_lease()
    with store.files.lease(name) as opened, opened.pinned():
        pass
    store.upkeep.snapshot(name)
    store.bucket.save_heads()


def purge(store: ReplicatedStore, name: str) -> int:
    """Replaces the whole history with one new snapshot, which also cures a damaged one. Returns the objects deleted."""
    store.confirm_lease()
    with store.history_lock(name):
        store.upload(name).state()  # a vault that is only in the bucket must be out of it before its key is touched
        store.bucket.keys.mend(name)
        with store.files.lease(name) as opened, opened.bookkeeping() as tx:
            outbox.append(tx, store.clock(), "break")
        store.ship(name)
        keep = Entry.parse(store.states[name].base)
        if keep is None:
            raise BadObject(f"db/{name}/snapshots/", "is missing")
        history = store.bucket.history(name)
        for _ in history.snapshot_bytes(keep):
            pass
        store.bucket.save_heads(always=True)
        deleted = history.prune(keep)
        store.upkeep.note_pruned(name, None)
    return deleted


def purge_deleted_tenants(store: ReplicatedStore) -> int:
    """Removes copies that a lost disk kept a tenant's deletion from removing. Returns how many."""
    store.hold_lease()
    # Listed first: a tenant made meanwhile is then either not listed, or has its file in the folder.
    names = set(store.bucket.keys.names()) - {ACCOUNTS}
    with store.accounts.read() as tx:
        names -= {tenant.id for tenant in tenants.every(tx)}
    orphans = [name for name in names if not store.path(name).exists()]
    for name in orphans:
        store.remove_copies(name)
    return len(orphans)
