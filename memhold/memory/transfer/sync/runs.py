"""A sync from its beginning to its end. A namespace has one at a time: each `begin` ends the last one's lease."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.clock import iso
from memhold.errors import Conflict
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.memory.core.writer import Writer, writing
from memhold.schemas.sync import (
    BeginSyncRequest,
    Counts,
    FinishSyncRequest,
    HeldPart,
    Manifest,
    Mirror,
    MirrorRequest,
    Mirrors,
    MirrorsRequest,
    Source,
    Step,
    SyncId,
    SyncView,
)
from memhold.storage.interface import Tx
from memhold.storage.records import new_id
from memhold.storage.vault import note_checks, syncs
from memhold.storage.vault.syncs import Sync
from memhold.text.secrets import redact

MANIFEST_PAGE = 5000
_OVERTAKEN = "Another sync of {} has begun meanwhile, so this one stopped. Run it again when that one has finished."


def manifest(services: Services, principal: Principal, request: MirrorRequest) -> Manifest:
    principal.require(request.namespace, Level.WRITE, "sync")
    with services.vault(principal).read() as tx:
        rows = syncs.held(tx, request.namespace, request.after, MANIFEST_PAGE)
        reply = Manifest(
            parts=[HeldPart(path=row[1], parts=row[2], digest=row[3], standing=row[4]) for row in rows],
            next=rows[-1][0] if len(rows) == MANIFEST_PAGE else None,
        )
        if not request.after and (latest := syncs.latest(tx, request.namespace)):
            reply.lease = latest[0].lease
            reply.skipped = (latest[0].outcome or {}).get("skipped", [])
            reply.syncs = [_view(sync) for sync in latest if not syncs.was_undone(tx, sync)]
    return reply


def begin(services: Services, principal: Principal, request: BeginSyncRequest) -> SyncId:
    """Takes up the caller's unfinished sync, if that is the last one, so that both runs are one batch."""
    principal.require(request.namespace, Level.WRITE, "sync")
    source = request.source.model_dump(mode="json")
    for name in ("name", "branch", "link"):
        source[name] = source[name] and redact(source[name], principal.tenant.policy.secret_patterns).text
    if source["link"] != request.source.link:
        source["link"] = None
    source = Source.parse(source).model_dump(mode="json")
    with writing(services, principal) as writer:
        writer.check_quota(0, 0)
        last, author = _last(writer.tx, request.namespace), principal.author.name
        if last and last.lease not in (request.follows, request.lease):
            raise Conflict(_OVERTAKEN.format(request.namespace))
        if last and last.outcome is None and last.author == author and not syncs.was_undone(writer.tx, last):
            sync = last._replace(lease=request.lease, source=source)
        else:
            number = last.number + 1 if last else 1
            sync = Sync(
                new_id("sync"), request.namespace, number, request.lease, source, None, None, None, writer.now, author
            )
        if last and last.outcome:
            syncs.put(writer.tx, last._replace(outcome={"counts": last.outcome["counts"]}))
        syncs.put(writer.tx, sync)
    return SyncId(batch=sync.id)


@contextmanager
def step(services: Services, principal: Principal, request: Step) -> Iterator[Writer]:
    """One transaction of the sync that holds the lease."""
    principal.require(request.namespace, Level.WRITE, "sync")
    with writing(services, principal) as writer:
        yield replace(writer, batch=_leased(writer, request).id)


def finish(services: Services, principal: Principal, request: FinishSyncRequest) -> SyncId:
    with step(services, principal, request) as writer:
        sync, counts = _leased(writer, request), request.counts.model_dump()
        if sync.outcome is None:
            syncs.put(writer.tx, sync._replace(outcome={"counts": counts, "skipped": request.skipped}))
            writer.audit("sync.finish", sync.id, sync.namespace, batch=sync.id, **counts)
    return SyncId(batch=sync.id)


def mirrors(services: Services, principal: Principal, request: MirrorsRequest) -> Mirrors:
    """The last sync of each namespace that the caller may read."""
    found, now = [], services.clock()
    with services.vault(principal).read() as tx:
        readable = set(reachable(tx, principal, request.namespace))
        for namespace in filter(readable.__contains__, syncs.namespaces(tx)):
            if sync := next((one for one in syncs.latest(tx, namespace) if not syncs.was_undone(tx, one)), None):
                files, stale = syncs.live_files(tx, namespace, now), len(note_checks.stale(tx, [namespace], now))
                found.append(Mirror(**dict(_view(sync)), files=files, stale=stale))
    return Mirrors(mirrors=found)


def _last(tx: Tx, namespace: str) -> Sync | None:
    return next(iter(syncs.latest(tx, namespace, 1)), None)


def _leased(writer: Writer, request: Step) -> Sync:
    last = _last(writer.tx, request.namespace)
    if last is None or (last.lease, last.author) != (request.lease, writer.principal.author.name):
        raise Conflict(_OVERTAKEN.format(request.namespace))
    return last


def _view(sync: Sync) -> SyncView:
    return SyncView(
        id=sync.id,
        namespace=sync.namespace,
        at=iso(sync.created_at),
        author=sync.author,
        source=Source.model_validate(sync.source),
        counts=Counts.model_validate(sync.outcome["counts"]) if sync.outcome else None,
    )
