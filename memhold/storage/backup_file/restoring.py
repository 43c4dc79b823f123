"""Restores a backup file into the data folder of a stopped server."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from memhold.errors import Invalid
from memhold.storage.accounts import erasures, tenants
from memhold.storage.accounts.erasures import Erasures
from memhold.storage.backup_file.archive import Archive, LeftOut, Spoiled, Unsound
from memhold.storage.sqlite import file, outbox, restored
from memhold.storage.sqlite.connection import SqliteTx
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS, DataFolder, kind_of
from memhold.storage.vault import counters


@dataclass
class Restoration:
    tenants: int = 0
    skipped: dict[str, LeftOut | Unsound | Spoiled] = field(default_factory=dict)  # by the tenant's name


def erasures_in(accounts_path: Path) -> dict[str, Erasures] | None:
    """By tenant. None if that file is missing or damaged. The file may have any schema version."""
    with _if_whole(accounts_path) as tx:
        if tx is None:
            return None
        return {tenant: erasures.recorded(tx, tenant) for tenant in tx.column("SELECT id FROM tenants")}


def restore_all(
    archive: Archive,
    folder: DataFolder,
    erased_since: Mapping[str, Erasures],
    now: float,
    report: Callable[[int, int], None],
    *,
    partial: bool = False,
) -> Restoration:
    """Nothing is replaced until all has been unpacked. A vault that was bad when it was saved is skipped.

    Damage to the backup file itself ends the restore, unless `partial` is set.
    """
    outcome, drafts = Restoration(), {}
    with ExitStack() as stack:
        accounts_path = stack.enter_context(archive.unpacked(ACCOUNTS, folder))
        with _editing(accounts_path, ACCOUNTS) as accounts:
            outbox.start_anew(accounts)
            found = tenants.every(accounts)
            for done, tenant in enumerate(found):
                report(done, len(found))
                erasures.carry_over(accounts, tenant.id, erased_since.get(tenant.id, Erasures()), now)
                try:
                    drafts[tenant.id] = stack.enter_context(archive.unpacked(tenant.id, folder))
                except (LeftOut, Unsound, Spoiled) as error:
                    if isinstance(error, Spoiled) and not partial:
                        raise Invalid(f"{error.message} With --partial, all but {tenant.name} is restored.") from error
                    outcome.skipped[tenant.name] = error
                    continue
                with _editing(drafts[tenant.id], tenant.id) as tx, _if_whole(folder.path(tenant.id)) as later:
                    outbox.start_anew(tx)
                    restored.apply_erasures(tx, erasures.recorded(accounts, tenant.id), archive.made_at)
                    restored.skip_lost_ids(tx, counters.current(later, "id") if later else 0)
                outcome.tenants += 1
        for name in folder.vaults():
            folder.set_aside(name, "replaced", now)
        for name, draft in (drafts | {ACCOUNTS: accounts_path}).items():
            _replace(folder, name, draft, now)
    return outcome


def restore_vault(archive: Archive, folder: DataFolder, tenant_id: str, now: float) -> dict[str, str]:
    """Like a rewind, this leaves the accounts alone. Returns the namespaces that it renamed."""
    with archive.unpacked(tenant_id, folder) as draft:
        with _editing(draft, tenant_id) as tx, _if_whole(folder.path(tenant_id)) as later:
            outbox.start_anew(tx)
            if later:
                restored.carry_forward(tx, later)
                outbox.take_over(tx, later, now)
            else:
                restored.skip_lost_ids(tx)
            with file.peek(folder.path(ACCOUNTS)) as accounts:
                renamed = restored.fit_to_accounts(tx, accounts, tenant_id, archive.made_at)
        _replace(folder, tenant_id, draft, now)
    return renamed


@contextmanager
def _editing(path: Path, name: str) -> Iterator[SqliteTx]:
    with closing(SqliteFile(path, kind_of(name))) as database, database.bookkeeping() as tx:
        yield tx


@contextmanager
def _if_whole(path: Path) -> Iterator[SqliteTx | None]:
    if not path.exists() or not file.is_whole(path):
        yield None
        return
    with file.peek(path) as tx:
        yield tx


def _replace(folder: DataFolder, name: str, draft: Path, now: float) -> None:
    if folder.path(name).exists():
        folder.set_aside(name, "replaced", now)
    folder.tombstone(name).unlink(missing_ok=True)
    file.put_in_place(draft, folder.path(name))
