"""Moves a whole installation between a data folder and a PostgreSQL database. Either all arrives, or nothing.

The caller holds the folder's lock.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from memhold.errors import Conflict, NotFound
from memhold.storage import copying, schema
from memhold.storage.accounts import erasures, tenants
from memhold.storage.interface import Tx
from memhold.storage.postgres import migrations
from memhold.storage.postgres.connection import FAULTS, DatabaseFault, PostgresTx, cause_of
from memhold.storage.postgres.store import WRITE_WAIT_SECONDS, enter_sql
from memhold.storage.sqlite import file
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS, DataFolder, kind_of
from memhold.storage.vault import memories, namespaces

Report = Callable[[int, int], None]


class Moved(NamedTuple):
    tenants: int
    memories: int
    rows: int


def to_postgres(folder: DataFolder, url: str, report: Report) -> Moved:
    if not folder.path(ACCOUNTS).exists():
        raise NotFound(f"{folder.root} holds no memhold data. Name the data folder with --data.")
    with _faults(), closing(migrations.connect(url)) as connection, _copy_of(folder, ACCOUNTS) as accounts:
        role = migrations.prepare(connection)
        target, found, stored = PostgresTx(connection), tenants.every(accounts), 0
        with connection.transaction():
            target.rows(enter_sql("", role, WRITE_WAIT_SECONDS))
            target.rows(enter_sql("", role))  # keeps the lock, without the limit on a writer's pauses
            _make_room(target)
            rows = copying.copy("accounts", accounts, target, "the accounts")
            target.insert_many("memhold.vaults", "id", [(tenant.id,) for tenant in found])
            for done, tenant in enumerate(found):
                report(done, len(found))
                target.rows(enter_sql(tenant.id, role))
                # Plans that were made for the tables as they were before the last vault may not suit them now.
                connection.run_script("DISCARD PLANS")
                with _copy_of(folder, tenant.id) as vault:
                    memories.erase_again(vault, erasures.of_tenant(accounts, tenant.id))
                    rows += copying.copy("vault", vault, target, tenant.name)
                    stored += namespaces.usage(vault)[0]
        for table in migrations.vault_tables(connection):
            connection.run_script(f"VACUUM ANALYZE memhold_vault.{table}")
        return Moved(len(found), stored, rows)


def to_sqlite(url: str, folder: DataFolder, report: Report) -> Moved:
    """The copy is of one moment, even while nodes write."""
    if folder.path(ACCOUNTS).exists() or folder.vaults():
        raise Conflict(f"{folder.root} holds memhold data already. Name an empty folder with --data.")
    folder.prepare()
    with _faults(), closing(migrations.connect(url)) as connection, ExitStack() as scratch:
        if migrations.versions(connection) != schema.VERSIONS:
            raise NotFound("The database holds no data of this release of memhold. Start a node on it first.")
        drafts = {ACCOUNTS: scratch.enter_context(folder.scratch())}
        source, stored = PostgresTx(connection), 0
        with connection.transaction():
            connection.run_script("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            role = migrations.role_for(connection)
            source.rows(enter_sql("", role))
            found = tenants.every(source)
            rows = _fill(drafts[ACCOUNTS], "accounts", source, "the accounts")
            for done, tenant in enumerate(found):
                report(done, len(found))
                if source.value(enter_sql(tenant.id, role)) is None:
                    raise NotFound(f"The vault of {tenant.name} is missing from the database. Nothing was copied.")
                drafts[tenant.id] = scratch.enter_context(folder.scratch())
                rows += _fill(drafts[tenant.id], "vault", source, tenant.name)
                stored += namespaces.usage(source)[0]
        # A server refuses vaults without accounts, so a move that is cut short here cannot pass for a whole one.
        for name, draft in reversed(drafts.items()):
            file.put_in_place(draft, folder.path(name))
        return Moved(len(found), stored, rows)


def _make_room(target: Tx) -> None:
    """A node that was only started may have left a signing key, which the copy's replaces."""
    if any(target.row(f"SELECT 1 FROM {table} LIMIT 1") for table in ("tenants", "audit")):
        raise Conflict("The database holds memhold data already. Give the URL of an empty one.")
    for table in reversed(copying.shared_tables("accounts")):
        target.execute(f"DELETE FROM {table.name}")


@contextmanager
def _copy_of(folder: DataFolder, name: str) -> Iterator[Tx]:
    """Opening the file itself would fold its log into it, and bring an older format up to date."""
    path = folder.path(name)
    if not path.exists():
        raise NotFound(
            f"{path} is missing, so nothing was copied. If a bucket has it, fill an empty folder with "
            "`memhold backup restore --data DIR`, and migrate from there."
        )
    with folder.scratch() as scratch:
        for suffix in ("", "-wal"):
            if Path(f"{path}{suffix}").exists():
                shutil.copy(f"{path}{suffix}", f"{scratch}{suffix}")
        if not file.is_whole(scratch):
            raise Conflict(f"{path} is damaged, so nothing was copied. Restore it: see `memhold backup restore`.")
        with closing(SqliteFile(scratch, kind_of(name))) as opened, opened.bookkeeping(sync=False) as tx:
            yield tx


def _fill(path: Path, kind: schema.Kind, source: Tx, label: str) -> int:
    file.create(path, kind)
    with closing(SqliteFile(path, kind)) as opened, opened.bookkeeping() as target:
        return copying.copy(kind, source, target, label)


@contextmanager
def _faults() -> Iterator[None]:
    try:
        with file.disk_faults():
            yield
    except FAULTS as error:
        raise DatabaseFault(cause_of(error), "The move was cut short, and the source is as it was") from error
