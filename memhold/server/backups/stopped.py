"""The backup commands that work on a data folder while no server uses it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memhold.auth.manage.transaction import managed_tenant
from memhold.auth.principals import Operator
from memhold.clock import iso, iso_or_none, system_clock
from memhold.errors import Conflict, Invalid
from memhold.schemas.base import Result
from memhold.server.backups.progress import Report
from memhold.server.backups.running import ON_POSTGRES, renaming_notes
from memhold.server.settings import Settings
from memhold.server.stores import open_bucket
from memhold.storage.accounts import tenants
from memhold.storage.replica.download import download
from memhold.storage.replica.errors import BadObject
from memhold.storage.sqlite import archive, file
from memhold.storage.sqlite.folder import ACCOUNTS, DataFolder
from memhold.storage.sqlite.folder_lock import folder_lock
from memhold.storage.vault import namespaces

_NEW_PREFIX = "This folder does not follow the bucket's history. Start it with an unused MEMHOLD_S3_PREFIX."


def in_use(settings: Settings) -> bool:
    return DataFolder(settings.data).path(ACCOUNTS).exists()


def restore_from_bucket(settings: Settings, report: Report, *, partial: bool) -> Result:
    _refuse_postgres(settings)
    bucket = open_bucket(settings)
    if bucket is None:
        raise Invalid("Say what to restore: a FILE, a time with --at, or the bucket that MEMHOLD_S3_BUCKET names.")
    if in_use(settings):
        raise Conflict(f"{settings.data} is in use. Name an empty folder with --data, or rewind one tenant with --at.")
    databases: list[Result] = []
    with _locked(settings) as folder:
        try:
            for done in download(bucket, folder, system_clock, partial=partial):
                databases.append({"name": done.name, "as_of": iso_or_none(done.as_of), "damage": done.damage})
                report(len(databases), done.of)
        except BadObject as error:
            advice = "" if partial else " With --partial, what comes before the damage is restored."
            raise Conflict(error.message + advice, **error.facts) from error
    warnings = [
        f"{found['damage']} {found['name']} is " + (f"as of {found['as_of']}." if found["as_of"] else "not restored.")
        for found in databases
        if found["damage"]
    ]
    summary = {"data": str(settings.data), "tenants": len(databases) - 1, "databases": databases}
    return summary | {"warnings": [*warnings, _NEW_PREFIX] if warnings else []}


def restore_from_file(settings: Settings, path: Path, tenant: str | None, report: Report) -> Result:
    _refuse_postgres(settings)
    with archive.opened(path) as backup, _locked(settings) as folder:
        if tenant is None:
            count = 0
            for count, (_, total) in enumerate(archive.restore_all(backup, folder, system_clock()), 1):
                report(count - 1, total)
            warnings = ["Keys and grants are as they were then. Revoke again whatever has been revoked since."]
            warnings += [_NEW_PREFIX] if settings.s3_bucket else []
        else:
            if not in_use(settings):
                raise Invalid(f"{settings.data} has no tenants yet. Leave out --tenant to restore them all.")
            with file.peek(folder.path(ACCOUNTS)) as tx:
                tenant_id = managed_tenant(tx, Operator(), tenant).id
            count, warnings = 1, renaming_notes(archive.restore_vault(backup, folder, tenant_id, system_clock()))
        return {"data": str(settings.data), "tenants": count, "at": iso(backup.made_at), "warnings": warnings}


def verify_file(path: Path, report: Report) -> Result:
    """Unpacks and checks every database, one at a time."""
    with archive.opened(path) as backup, tempfile.TemporaryDirectory() as scratch:
        folder = DataFolder(Path(scratch))
        with backup.unpacked(ACCOUNTS, folder) as accounts, file.peek(accounts) as tx:
            found = tenants.every(tx)
        databases: list[Result] = []
        for tenant in found:
            report(len(databases), len(found))
            with backup.unpacked(tenant.id, folder) as vault, file.peek(vault) as tx:
                databases.append({"name": tenant.name, "memories": namespaces.usage(tx)[0], "problems": []})
        return {"ok": True, "at": iso(backup.made_at), "databases": databases}


def _refuse_postgres(settings: Settings) -> None:
    if settings.database_url:
        raise Conflict(ON_POSTGRES)


@contextmanager
def _locked(settings: Settings) -> Iterator[DataFolder]:
    with folder_lock(settings.data), file.disk_faults():
        folder = DataFolder(settings.data)
        folder.prepare()
        yield folder
