"""The backup commands that work on a data folder while no server uses it."""

import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from memhold.auth.manage.transaction import managed_tenant
from memhold.auth.principals import Operator
from memhold.clock import iso, iso_or_none, system_clock
from memhold.errors import Conflict, Invalid, MemholdError, NotFound
from memhold.schemas.backups import Restored, RestoredDatabase, VerifiedFile, VerifiedVault
from memhold.server.backups.progress import Report
from memhold.server.backups.running import ON_POSTGRES, renaming_notes
from memhold.server.settings import Settings, backup_key_bytes
from memhold.server.stores import open_bucket
from memhold.storage.accounts import tenants
from memhold.storage.accounts.erasures import Erasures
from memhold.storage.backup_file import archive, restoring
from memhold.storage.replica.download import download, fetch_accounts
from memhold.storage.replica.errors import BadObject
from memhold.storage.sqlite import file
from memhold.storage.sqlite.file import SqliteFile
from memhold.storage.sqlite.folder import ACCOUNTS, DataFolder
from memhold.storage.sqlite.folder_lock import folder_lock
from memhold.storage.vault import namespaces

_NEW_PREFIX = "This folder does not follow the bucket's history. Start it with an unused MEMHOLD_S3_PREFIX."
_ERASURES_UNKNOWN = (
    "No record of later erasures was found, in the folder or in a bucket. Erase again whatever has been erased since."
)


def in_use(settings: Settings) -> bool:
    return DataFolder(settings.data).path(ACCOUNTS).exists()


def restore_from_bucket(settings: Settings, report: Report, *, partial: bool) -> Restored:
    _refuse_postgres(settings)
    bucket = open_bucket(settings)
    if bucket is None:
        raise Invalid("Say what to restore: a FILE, a time with --at, or the bucket that MEMHOLD_S3_BUCKET names.")
    if in_use(settings):
        raise Conflict(f"{settings.data} is in use. Name an empty folder with --data, or rewind one tenant with --at.")
    databases: list[RestoredDatabase] = []
    with _locked(settings) as folder:
        try:
            for done in download(bucket, folder, system_clock, partial=partial):
                databases.append(RestoredDatabase(name=done.name, as_of=iso_or_none(done.as_of), damage=done.damage))
                report(len(databases), done.of)
        except BadObject as error:
            advice = "" if partial else " With --partial, what comes before the damage is restored."
            raise Conflict(error.message + advice, **error.facts) from error
    warnings = [
        f"{found.damage} {found.name} is " + (f"as of {found.as_of}." if found.as_of else "not restored.")
        for found in databases
        if found.damage
    ]
    warnings += [_NEW_PREFIX] if warnings else []
    return Restored(data=str(settings.data), tenants=len(databases) - 1, databases=databases, warnings=warnings)


def restore_from_file(settings: Settings, path: Path, report: Report, *, partial: bool) -> Restored:
    _refuse_postgres(settings)
    with archive.opened(path, _keys(settings)) as backup, _locked(settings) as folder:
        erased = restoring.erasures_in(folder.path(ACCOUNTS))
        if erased is None:
            erased = _erasures_in_bucket(settings, folder)
        done = restoring.restore_all(backup, folder, erased or {}, system_clock(), report, partial=partial)
    warnings = ["Keys and grants are as they were then. Revoke again whatever has been revoked since."]
    warnings += [_ERASURES_UNKNOWN] if erased is None else []
    warnings += [_NEW_PREFIX] if settings.s3_bucket else []
    warnings += [
        f"{name} is NOT restored. {error.message} For an earlier one: memhold backup restore FILE --tenant {name}"
        for name, error in done.skipped.items()
    ]
    ok = partial or all(isinstance(error, archive.LeftOut) for error in done.skipped.values())
    return Restored(ok=ok, data=str(settings.data), tenants=done.tenants, at=iso(backup.made_at), warnings=warnings)


def restore_tenant_from_file(settings: Settings, path: Path, tenant: str) -> Restored:
    _refuse_postgres(settings)
    with archive.opened(path, _keys(settings)) as backup, _locked(settings) as folder:
        if not in_use(settings):
            raise Invalid(f"{settings.data} has no tenants yet. Leave out --tenant to restore them all.")
        # Opening the file migrates it, which the queries on tenants and people rely on.
        with (
            closing(SqliteFile(folder.path(ACCOUNTS), "accounts", on_commit=lambda: None)) as accounts,
            accounts.read() as tx,
        ):
            tenant_id = managed_tenant(tx, Operator(), tenant).id
        renamed = restoring.restore_vault(backup, folder, tenant_id, system_clock())
    return Restored(data=str(settings.data), tenants=1, at=iso(backup.made_at), warnings=renaming_notes(renamed))


def verify_file(settings: Settings, path: Path, report: Report) -> VerifiedFile:
    """Unpacks and checks every database, one at a time."""
    with archive.opened(path, _keys(settings)) as backup, tempfile.TemporaryDirectory() as scratch:
        folder = DataFolder(Path(scratch))
        with backup.unpacked(ACCOUNTS, folder) as accounts, file.peek(accounts) as tx:
            found = tenants.every(tx)
        vaults: list[VerifiedVault] = []
        for tenant in found:
            report(len(vaults), len(found))
            try:
                with backup.unpacked(tenant.id, folder) as vault, file.peek(vault) as tx:
                    vaults.append(VerifiedVault(name=tenant.name, memories=namespaces.usage(tx)[0]))
            except (Invalid, NotFound) as error:
                vaults.append(VerifiedVault(name=tenant.name, problems=[error.message]))
        return VerifiedFile(ok=not any(vault.problems for vault in vaults), at=iso(backup.made_at), databases=vaults)


def _keys(settings: Settings) -> list[bytes]:
    return [backup_key_bytes(key) for key in (settings.backup_key, *settings.backup_previous_keys) if key]


def _erasures_in_bucket(settings: Settings, folder: DataFolder) -> dict[str, Erasures] | None:
    """A backup file is often the last resort, so a bucket that cannot be read does not stop its restore."""
    with suppress(MemholdError), folder.scratch() as path:
        if (bucket := open_bucket(settings)) and fetch_accounts(bucket, path):
            return restoring.erasures_in(path)
    return None


def _refuse_postgres(settings: Settings) -> None:
    if settings.database_url:
        raise Conflict(ON_POSTGRES)


@contextmanager
def _locked(settings: Settings) -> Iterator[DataFolder]:
    with folder_lock(settings.data), file.disk_faults():
        folder = DataFolder(settings.data)
        folder.prepare()
        yield folder
