"""How a store is doing, whatever its back end. A figure that does not apply is NaN."""

import math
import shutil
from contextlib import suppress

from memhold.errors import Unavailable
from memhold.storage import audit
from memhold.storage.accounts import tenants
from memhold.storage.interface import Database, Store, Tx
from memhold.storage.replica.store import ReplicatedStore
from memhold.storage.sqlite.connection import Damaged
from memhold.storage.sqlite.store import SqliteStore


def fault(store: Store) -> str | None:
    """Why the store as a whole cannot do its job. One tenant's vault is not the whole."""
    return store.fault() or _accounts_fault(store)


def serving_fault(store: Store) -> str | None:
    """Why no request should be sent to this server. A full disk is no such reason: reading and erasing still work."""
    found = fault(store)
    if found and isinstance(store, SqliteStore) and not (isinstance(store, ReplicatedStore) and store.bucket.fenced):
        with suppress(Unavailable):
            if not store.has_room():
                return _accounts_fault(store)
    return found


def _accounts_fault(store: Store) -> str | None:
    try:
        with store.accounts.read() as tx:
            tenants.only(tx)
    except Unavailable:
        return "the accounts database cannot be read"
    return None


def damage(database: Database) -> str | None:
    """Reads the whole database. PostgreSQL checks its own pages, so there it only has to answer."""
    try:
        with database.read() as tx:
            if tx.dialect == "sqlite" and not _passes_check(tx):
                raise Damaged("Its file fails SQLite's integrity check.")
            audit.head(tx)
    except Unavailable as error:
        return error.message
    return None


def _passes_check(tx: Tx) -> bool:
    # FTS5 checks against the segments that this connection last saw, and calls those merged since corrupt.
    # A query makes it look again.
    for table in tx.column("SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE%'"):
        tx.row(f"SELECT 1 FROM {table} LIMIT 1")
    return bool(tx.value("PRAGMA quick_check(1)") == "ok")


def copy_lag(store: Store) -> float:
    if not isinstance(store, ReplicatedStore):
        return math.nan
    return max((store.shipper.state(name).lag_seconds for name in store.shipper.names()), default=0)


def free_bytes(store: Store) -> float:
    return shutil.disk_usage(store.folder.root).free if isinstance(store, SqliteStore) else math.nan
