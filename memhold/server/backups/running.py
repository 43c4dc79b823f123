"""The backup commands that go through a running server."""

import logging
from collections.abc import Callable, Iterator

from memhold.auth import principals
from memhold.auth.context import Context
from memhold.auth.manage.transaction import managed_tenant, require_operator
from memhold.auth.principals import Actor
from memhold.clock import DAY, iso, iso_or_none
from memhold.errors import Conflict, MemholdError, Unavailable
from memhold.periods import period
from memhold.schemas.accounts import InTenant
from memhold.schemas.backups import (
    BackupEvent,
    BackupStatus,
    BucketStatus,
    CopyStatus,
    Database,
    DatabaseOutcome,
    HeldCopies,
    NoBucketStatus,
    Outcomes,
    Purged,
    PurgedCopy,
    RewindRequest,
    Rewound,
    SavedFile,
    SaveFileRequest,
    Snapshot,
    VerifiedCopy,
)
from memhold.server.backups.progress import Job, Report, streamed
from memhold.storage.accounts import tenants
from memhold.storage.backup_file import archive
from memhold.storage.replica import copies
from memhold.storage.replica import rewind as rewinding
from memhold.storage.replica import verify as verifying
from memhold.storage.replica.errors import BucketDown, Fenced
from memhold.storage.replica.objects import in_parallel
from memhold.storage.replica.store import ReplicatedStore
from memhold.storage.sqlite.folder import ACCOUNTS
from memhold.storage.sqlite.store import SqliteStore

log = logging.getLogger(__name__)

ON_POSTGRES = (
    "This server keeps its data in PostgreSQL, which memhold does not copy. "
    "Use pg_dump, or your database's own point-in-time recovery; `memhold migrate --to sqlite` makes a checked copy "
    "in a folder. To take back an agent's changes, use `memhold undo`."
)
NO_BUCKET = (
    "No bucket is set, so the data folder is the only copy. Set MEMHOLD_S3_BUCKET and MEMHOLD_BACKUP_KEY, "
    "or use `memhold backup save FILE`."
)
_DATABASES_AT_ONCE = 3
_MOST_SHOWN = 100


def status(context: Context, actor: Actor, request: InTenant) -> BackupStatus:
    require_operator(actor, "see the backups")
    store = context.store
    if not isinstance(store, SqliteStore):
        return NoBucketStatus(mode="postgres", advice=ON_POSTGRES, set_aside=[])
    aside = [str(path) for path in store.folder.aside()[-_MOST_SHOWN:]]
    if not isinstance(store, ReplicatedStore):
        return NoBucketStatus(mode="local", advice=NO_BUCKET, set_aside=aside)
    problem = store.probe()
    states = {label: store.copy_state(name) for name, label in _databases(context, actor, request.tenant).items()}
    worst_first = sorted(states.items(), key=lambda item: (not item[1].behind, -item[1].lag_seconds))
    worst = worst_first[0][1]
    return BucketStatus(
        ok=problem is None and not worst.behind,
        fenced=store.bucket.fenced,
        problem=problem or worst.problem,
        lag_seconds=max(state.lag_seconds for state in states.values()),
        copied_at=iso_or_none(max(filter(None, (state.copied_at for state in states.values())), default=None)),
        retention_days=store.upkeep.retention / DAY,
        behind=sum(state.behind for state in states.values()),
        databases=[
            CopyStatus(name=label, lag_seconds=s.lag_seconds, copied_at=iso_or_none(s.copied_at), problem=s.problem)
            for label, s in worst_first[:_MOST_SHOWN]
        ],
        set_aside=aside,
    )


def listing(context: Context, actor: Actor, request: InTenant) -> Iterator[BackupEvent[Outcomes[HeldCopies]]]:
    store, databases = _replicated(context, actor), _databases(context, actor, request.tenant)

    def one(name: str) -> HeldCopies:
        held = copies.holdings(store, name)
        return HeldCopies(
            name=databases[name],
            earliest=iso_or_none(held.earliest),
            latest=iso_or_none(held.latest),
            snapshots=[Snapshot(at=iso(at), bytes=size) for at, size in held.snapshots],
            objects=held.objects,
            bytes=held.bytes,
        )

    return streamed(lambda report: _each(databases, HeldCopies, one, report))


def now(context: Context, actor: Actor, request: InTenant) -> Iterator[BackupEvent[Outcomes[DatabaseOutcome]]]:
    store, databases = _replicated(context, actor), _databases(context, actor, request.tenant)

    def one(name: str) -> DatabaseOutcome:
        copies.copy_now(store, name)
        return DatabaseOutcome(name=databases[name])

    return streamed(lambda report: _each(databases, DatabaseOutcome, one, report))


def verify(context: Context, actor: Actor, request: InTenant) -> Iterator[BackupEvent[Outcomes[VerifiedCopy]]]:
    store, databases = _replicated(context, actor), _databases(context, actor, request.tenant)

    def one(name: str) -> VerifiedCopy:
        found = verifying.verify(store, name)
        return VerifiedCopy(name=databases[name], objects=found.objects, rows=found.rows, problems=found.problems)

    return streamed(lambda report: _each(databases, VerifiedCopy, one, report))


def purge(context: Context, actor: Actor, request: InTenant) -> Iterator[BackupEvent[Purged]]:
    store, databases = _replicated(context, actor), _databases(context, actor, request.tenant)
    _record(context, actor, databases, "backup.purge")

    def one(name: str) -> PurgedCopy:
        return PurgedCopy(name=databases[name], deleted=copies.purge(store, name))

    def work(report: Report) -> Purged:
        done = _each(databases, PurgedCopy, one, report)
        deleted_tenants = 0 if request.tenant else copies.purge_deleted_tenants(store)
        return Purged(ok=done.ok, databases=done.databases, deleted_tenants=deleted_tenants)

    return streamed(work)


def rewind(context: Context, actor: Actor, request: RewindRequest) -> Iterator[BackupEvent[Rewound]]:
    store = _replicated(context, actor)
    with store.accounts.read() as tx:
        tenant = managed_tenant(tx, actor, request.tenant)
    moment = period("at", request.at, context.clock()).start

    def work(report: Report) -> Rewound:
        done = rewinding.rewind(store, tenant.id, moment)
        undo_at = iso_or_none(done.undo_at)
        _record(context, actor, {tenant.id: tenant.name}, "backup.rewind", at=iso(moment), undo_at=undo_at)
        warnings = [*done.warnings, *renaming_notes(done.renamed), *filter(None, [store.await_copy(tenant.id)])]
        if undo_at is None:
            warnings.append("The vault's later state could not be read, so this cannot be undone.")
        return Rewound(tenant=tenant.name, at=iso(moment), memories=done.memories, undo_at=undo_at, warnings=warnings)

    return streamed(work)


def save(context: Context, actor: Actor, request: SaveFileRequest) -> Iterator[BackupEvent[SavedFile]]:
    store = _on_files(context, actor)
    if request.encrypt and store.backup_key is None:
        raise Conflict("The server has no key to encrypt with. Set its MEMHOLD_BACKUP_KEY, and restart it.")
    try:
        _record(context, actor, _databases(context, actor, None), "backup.save")
    except Unavailable as error:
        # A backup matters most when the server can no longer write, so it goes ahead unrecorded.
        log.warning("backup not in the audit log", extra={"facts": {"error": error.code}})
    job: Job[SavedFile] = Job()

    def work() -> SavedFile:
        written = archive.write(store, job.send, job.report, store.backup_key if request.encrypt else None)
        failed = [DatabaseOutcome(name=name, problems=[why]) for name, why in written.left_out.items()]
        warnings = [f"{name} is NOT in this backup: {why}" for name, why in written.left_out.items()]
        return SavedFile(
            ok=not failed, tenants=written.tenants, encrypted=request.encrypt, failed=failed, warnings=warnings
        )

    return job.start(work)


def renaming_notes(renamed: dict[str, str]) -> list[str]:
    return [f"{old} has changed hands since, so what it held then is in {new}." for old, new in renamed.items()]


def _on_files(context: Context, actor: Actor) -> SqliteStore:
    require_operator(actor, "work with backups")
    if not isinstance(context.store, SqliteStore):
        raise Conflict(ON_POSTGRES)
    return context.store


def _replicated(context: Context, actor: Actor) -> ReplicatedStore:
    store = _on_files(context, actor)
    if not isinstance(store, ReplicatedStore):
        raise Conflict(NO_BUCKET)
    return store


def _databases(context: Context, actor: Actor, tenant: str | None) -> dict[str, str]:
    """One tenant's vault or else everything, each with the name to show for it."""
    with context.store.accounts.read() as tx:
        chosen = [managed_tenant(tx, actor, tenant)] if tenant else tenants.every(tx)
    return {found.id: found.name for found in chosen} | ({} if tenant else {ACCOUNTS: f"({ACCOUNTS})"})


def _each(
    databases: dict[str, str], outcome: type[Database], work: Callable[[str], Database], report: Report
) -> Outcomes[Database]:
    """One database's fault is reported beside the others' results. A fault of the bucket ends the job."""

    def one(name: str) -> Database:
        try:
            return work(name)
        except (BucketDown, Fenced):
            raise
        except MemholdError as error:
            return outcome(name=databases[name], problems=[error.message])

    results: list[Database] = []
    report(0, len(databases))
    for result in in_parallel(one, databases, _DATABASES_AT_ONCE):
        results.append(result)
        report(len(results), len(databases))
    return Outcomes(ok=not any(result.problems for result in results), databases=results)


def _record(context: Context, actor: Actor, databases: dict[str, str], action: str, **detail: object) -> None:
    """An entry for each tenant, since the log is read a tenant at a time."""
    with context.store.accounts.write() as tx:
        for name, label in databases.items():
            if name != ACCOUNTS:
                principals.record(tx, actor, context.clock(), name, action, label, None, **detail)
