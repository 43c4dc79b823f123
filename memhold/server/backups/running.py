"""The backup commands that go through a running server."""

import base64
import logging
from collections.abc import Callable, Iterator
from typing import Annotated

from pydantic import Field

from memhold.auth import principals
from memhold.auth.context import Context
from memhold.auth.manage.transaction import InTenant, managed_tenant, require_operator
from memhold.auth.principals import Actor
from memhold.clock import DAY, iso, iso_or_none
from memhold.errors import Conflict, MemholdError, Unavailable
from memhold.periods import period
from memhold.schemas.base import Arguments, Result
from memhold.server.backups.progress import Report, progress, streamed
from memhold.storage.accounts import tenants
from memhold.storage.replica import copies
from memhold.storage.replica import rewind as rewinding
from memhold.storage.replica import verify as verifying
from memhold.storage.replica.errors import BucketDown, Fenced
from memhold.storage.replica.objects import in_parallel
from memhold.storage.replica.store import ReplicatedStore
from memhold.storage.sqlite import archive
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


class RewindRequest(InTenant):
    at: Annotated[str, Field(max_length=64, description="An ISO 8601 time, or a time ago such as 2h.")]


def status(context: Context, actor: Actor, request: InTenant) -> Result:
    require_operator(actor, "see the backups")
    store = context.store
    if not isinstance(store, SqliteStore):
        return {"mode": "postgres", "ok": True, "advice": ON_POSTGRES, "set_aside": []}
    aside = [str(path) for path in store.folder.aside()[-_MOST_SHOWN:]]
    if not isinstance(store, ReplicatedStore):
        return {"mode": "local", "ok": True, "advice": NO_BUCKET, "set_aside": aside}
    problem = store.probe()
    states = {label: store.copy_state(name) for name, label in _databases(context, actor, request.tenant).items()}
    worst_first = sorted(states.items(), key=lambda item: (not item[1].behind, -item[1].lag_seconds))
    worst = worst_first[0][1]
    return {
        "mode": "bucket",
        "ok": problem is None and not worst.behind,
        "fenced": store.bucket.fenced,
        "problem": problem or worst.problem,
        "lag_seconds": max(state.lag_seconds for state in states.values()),
        "copied_at": iso_or_none(max(filter(None, (state.copied_at for state in states.values())), default=None)),
        "retention_days": store.upkeep.retention / DAY,
        "behind": sum(state.behind for state in states.values()),
        "databases": [
            {"name": label, "lag_seconds": s.lag_seconds, "copied_at": iso_or_none(s.copied_at), "problem": s.problem}
            for label, s in worst_first[:_MOST_SHOWN]
        ],
        "set_aside": aside,
    }


def listing(context: Context, actor: Actor, request: InTenant) -> Iterator[Result]:
    def one(store: ReplicatedStore, name: str) -> Result:
        held = copies.holdings(store, name)
        return {
            "earliest": iso_or_none(held.earliest),
            "latest": iso_or_none(held.latest),
            "snapshots": [{"at": iso(at), "bytes": size} for at, size in held.snapshots],
            "objects": held.objects,
            "bytes": held.bytes,
        }

    return _for_each_copy(context, actor, request, one)


def now(context: Context, actor: Actor, request: InTenant) -> Iterator[Result]:
    def one(store: ReplicatedStore, name: str) -> Result:
        copies.copy_now(store, name)
        return {}

    return _for_each_copy(context, actor, request, one)


def verify(context: Context, actor: Actor, request: InTenant) -> Iterator[Result]:
    def one(store: ReplicatedStore, name: str) -> Result:
        verdict = verifying.verify(store, name)
        return {"objects": verdict.objects, "rows": verdict.rows, "problems": verdict.problems}

    return _for_each_copy(context, actor, request, one)


def purge(context: Context, actor: Actor, request: InTenant) -> Iterator[Result]:
    store = _replicated(context, actor)
    databases = _databases(context, actor, request.tenant)
    _record(context, actor, databases, "backup.purge")

    def work(report: Report) -> Result:
        result = _each(databases, lambda name: {"deleted": copies.purge(store, name)}, report)
        return result | {"deleted_tenants": 0 if request.tenant else copies.purge_deleted_tenants(store)}

    return streamed(work)


def rewind(context: Context, actor: Actor, request: RewindRequest) -> Iterator[Result]:
    store = _replicated(context, actor)
    with store.accounts.read() as tx:
        tenant = managed_tenant(tx, actor, request.tenant)
    moment = period("at", request.at, context.clock()).start

    def work(report: Report) -> Result:
        done = rewinding.rewind(store, tenant.id, moment)
        undo_at = iso_or_none(done.undo_at)
        _record(context, actor, {tenant.id: tenant.name}, "backup.rewind", at=iso(moment), undo_at=undo_at)
        warnings = [*renaming_notes(done.renamed), *filter(None, [store.await_copy(tenant.id)])]
        if undo_at is None:
            warnings.append("The vault's later state could not be read, so this cannot be undone.")
        summary = {"tenant": tenant.name, "at": iso(moment), "memories": done.memories, "undo_at": undo_at}
        return summary | {"warnings": warnings}

    return streamed(work)


def save(context: Context, actor: Actor, request: Arguments) -> Iterator[Result]:
    """Each `progress` event carries the file's next piece, in base64."""
    store = _on_files(context, actor)
    try:
        _record(context, actor, _databases(context, actor, None), "backup.save")
    except Unavailable as error:
        # A server that takes no writes is the one whose data is most wanted elsewhere.
        log.warning("backup not in the audit log", extra={"facts": {"error": error.code}})

    def pieces() -> Iterator[Result]:
        total = 0
        try:
            for done, total, data in archive.write(store):
                yield progress(done, total) | {"data": base64.b64encode(data).decode()}
        except MemholdError as error:
            yield error.as_json()
        else:
            yield {"result": {"tenants": total - 1}}

    return pieces()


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


def _for_each_copy(
    context: Context, actor: Actor, request: InTenant, work: Callable[[ReplicatedStore, str], Result]
) -> Iterator[Result]:
    store = _replicated(context, actor)
    databases = _databases(context, actor, request.tenant)
    return streamed(lambda report: _each(databases, lambda name: work(store, name), report))


def _each(databases: dict[str, str], work: Callable[[str], Result], report: Report) -> Result:
    """One database's fault is reported beside the others' results. The bucket's own ends the work."""

    def one(name: str) -> Result:
        try:
            return {"name": databases[name], "problems": []} | work(name)
        except (BucketDown, Fenced):
            raise
        except MemholdError as error:
            return {"name": databases[name], "problems": [error.message]}

    results: list[Result] = []
    report(0, len(databases))
    for result in in_parallel(one, databases, _DATABASES_AT_ONCE):
        results.append(result)
        report(len(results), len(databases))
    return {"ok": not any(result["problems"] for result in results), "databases": results}


def _record(context: Context, actor: Actor, databases: dict[str, str], action: str, **detail: object) -> None:
    """An entry for each tenant, since the log is read a tenant at a time."""
    with context.store.accounts.write() as tx:
        for name, label in databases.items():
            if name != ACCOUNTS:
                principals.record(tx, actor, context.clock(), name, action, label, None, **detail)
