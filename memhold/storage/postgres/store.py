"""The store over a PostgreSQL database, which any number of nodes share."""

import threading
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import lru_cache
from weakref import WeakValueDictionary

import psycopg
from psycopg.sql import quote

from memhold.errors import Unavailable
from memhold.storage.interface import CopyState, Database, Tx
from memhold.storage.postgres import migrations
from memhold.storage.postgres.connection import FAULTS, DatabaseFault, PostgresTx, cause_of
from memhold.storage.postgres.pool import Pool

ACCOUNTS = ""
CONNECTIONS = 32
WRITE_WAIT_SECONDS = 30.0
LAZY_WAIT_SECONDS = 0.5
COMMIT_SECONDS = 15.0
_ROWS_BETWEEN_SIZE_CHECKS = 200

_GROWN = """SELECT string_agg(oid::regclass::text, ',') FROM pg_class
    WHERE relnamespace IN ('memhold_accounts'::regnamespace, 'memhold_vault'::regnamespace) AND relkind = 'r'
    AND pg_relation_size(oid) > (2::bigint * relpages + 4) * 8192"""
_HEALTH = """SELECT current_setting('transaction_read_only') = 'on', EXISTS (
    SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event = 'SyncRep' AND query_start < now() - interval '5s')"""


@lru_cache(maxsize=4096)
def enter_sql(name: str, role: str, wait: float = 0, *, durable: bool = True) -> str:
    """The call of `memhold.enter`, which is defined in schema/shared.postgres.sql."""
    return f"SELECT memhold.enter({quote(name)}, {quote(role)}, {int(wait * 1000)}, {durable})"


class PostgresStore:
    """Open it after any fork."""

    def __init__(self, url: str, connections: int = CONNECTIONS, commit_seconds: float = COMMIT_SECONDS) -> None:
        self._commit_seconds = commit_seconds
        with closing(migrations.connect(url)) as connection:
            self.role = migrations.prepare(connection)
            self._vault_tables = migrations.vault_tables(connection)
        self.generation = 0
        self._written = 0
        self._write_locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._lock = threading.Lock()
        self._pool = Pool(url, connections)
        self.accounts: Database = _Handle(self, ACCOUNTS)
        self._finish_deletions()

    def vault(self, tenant_id: str) -> Database:
        return _Handle(self, tenant_id)

    def create_vault(self, tenant_id: str) -> None:
        with self.accounts.write() as tx:
            tx.insert("memhold.vaults", {"id": tenant_id})

    def delete_vault(self, tenant_id: str) -> None:
        with self.accounts.read() as tx:
            if not tx.row("SELECT 1 FROM memhold.vaults WHERE id = ?", tenant_id):
                return
        with self.vault(tenant_id).write() as own:
            assert isinstance(own, PostgresTx)
            own.connection.answer_timeout = 3600
            for table in reversed(self._vault_tables):
                own.execute(f"DELETE FROM {table} WHERE vault = ?", tenant_id)
            own.execute("DELETE FROM memhold.vaults WHERE id = ?", tenant_id)

    def _finish_deletions(self) -> None:
        """Deletes vaults that an outage left behind, where the audit log shows that their tenant was deleted."""
        with suppress(Unavailable):
            with self.accounts.read() as tx:
                left = tx.column(
                    "SELECT v.id FROM memhold.vaults v WHERE NOT EXISTS (SELECT FROM tenants WHERE id = v.id) "
                    "AND EXISTS (SELECT FROM audit WHERE tenant_id = v.id AND action = 'tenant.delete')"
                )
            for tenant_id in left:
                self.delete_vault(tenant_id)

    @contextmanager
    def claim(self, job: str) -> Iterator[bool]:
        begin_sql = (
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '120s'; "
            f"SELECT pg_try_advisory_xact_lock(hashtextextended({quote(f'memhold job {job}')}, 0))"
        )
        with self._pool.transaction(begin_sql) as (_, (taken,)):
            yield taken

    def fingerprint(self, tenant_id: str) -> str | None:
        return None

    def unembedded(self) -> list[str]:
        with self.accounts.read() as tx:
            return tx.column("SELECT id FROM memhold.vaults WHERE unembedded")

    def fault(self) -> str | None:
        try:
            with self._pool.transaction(_HEALTH) as (_, (read_only, stalled)):
                if read_only:
                    return "the database is read-only"
            if stalled:
                return "the database is waiting for its synchronous standby"
            with self.accounts.read():
                return None
        except DatabaseFault as fault:
            return fault.cause

    def has_room(self) -> bool:
        return True

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def transaction(self, handle: "_Handle", begin_sql: str, wait: float = 0) -> Iterator[PostgresTx]:
        with self._pool.transaction(begin_sql, wait) as (connection, (found,)):
            if found is None:
                raise Unavailable("This team's vault is missing from the database. Ask the operator to restore it.")
            formats, _, server = found.partition(" ")
            if formats != migrations.formats():
                raise DatabaseFault("the database has the format of another release of memhold than this node's")
            handle.generation = self.generation = zlib.crc32(server.encode())
            tx = PostgresTx(connection)
            yield tx
            connection.answer_timeout = self._commit_seconds
            try:
                if connection.run_script("COMMIT").statusmessage != "COMMIT" and wait:
                    raise DatabaseFault("a statement failed")
            except FAULTS as error:
                if wait:
                    raise DatabaseFault(cause_of(error), "The change may or may not have been made") from error
            self._written += tx.changed

    def analyze_if_grown(self) -> None:
        """A plan made for nearly empty tables is slow on full ones, and autovacuum may be a minute away."""
        if self._written < _ROWS_BETWEEN_SIZE_CHECKS:
            return
        self._written = 0
        with suppress(DatabaseFault), self._pool.transaction(_GROWN) as (connection, (tables,)):
            if tables:
                connection.run_script(f"ANALYZE (SKIP_LOCKED) {tables}")

    @contextmanager
    def write_lock(self, name: str, wait: float) -> Iterator[None]:
        """A node's writers queue here first, so that those who wait hold no connection."""
        with self._lock:
            lock = self._write_locks.setdefault(name, threading.Lock())
        if not lock.acquire(timeout=wait):
            raise DatabaseFault(cause_of(psycopg.errors.LockNotAvailable()))
        try:
            yield
        finally:
            lock.release()


class _Handle:
    def __init__(self, store: PostgresStore, name: str) -> None:
        self._store = store
        self.name = name
        # A restart counts too: a standby or a restored copy may lack commits that a node has cached.
        self.generation = store.generation

    def read(self) -> AbstractContextManager[Tx]:
        begin_sql = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {enter_sql(self.name, self._store.role)}"
        return self._store.transaction(self, begin_sql)

    @contextmanager
    def write(self, *, lazy: bool = False) -> Iterator[Tx]:
        store, wait = self._store, LAZY_WAIT_SECONDS if lazy else WRITE_WAIT_SECONDS
        enter = enter_sql(self.name, store.role, wait, durable=not lazy)
        # Each statement takes a new snapshot, and so sees all that the writer before it did.
        begin_sql = f"BEGIN ISOLATION LEVEL READ COMMITTED; {enter}"
        with store.write_lock(self.name, wait), store.transaction(self, begin_sql, wait) as tx:
            yield tx
        for callback in tx.callbacks:
            callback()
        store.analyze_if_grown()

    def await_copy(self) -> str | None:
        return None

    def copy_state(self) -> CopyState | None:
        return None

    def scrub(self) -> None:
        """Old row versions are PostgreSQL's to clear: see docs/scaling.md."""
