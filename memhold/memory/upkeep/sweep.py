"""Archiving the memories that have faded: a preview unless asked, and undone with one call."""

import secrets
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.clock import DAY, iso
from memhold.errors import Invalid, NotFound
from memhold.memory.core import fading, views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.memory.core.writer import Writer, writing
from memhold.schemas.base import Arguments, Ids, Label, Number, Result
from memhold.schemas.names import Pattern
from memhold.storage.interface import Tx
from memhold.storage.vault import ages, memories

# One transaction holds up the tenant's other writers.
MOST_AT_ONCE = 500
SOON_DAYS = 14
_EVER = -1e18


class SweepRequest(Arguments):
    dry_run: bool = True
    namespace: Pattern | None = None
    keep: Annotated[Ids, Field(description="Ids to spare")] = ()
    undo: Annotated[Label | None, Field(description="A sweep's batch")] = None
    limit: Annotated[Number, Field(ge=1, le=100)] = 20


class FadingRequest(Arguments):
    namespace: Pattern | None = None
    days: Annotated[Number, Field(ge=0, le=3650)] = SOON_DAYS
    limit: Annotated[Number, Field(ge=1, le=100)] = 20


def sweep(services: Services, principal: Principal, request: SweepRequest) -> Result:
    """Covers the namespaces where the caller may write, so a preview shows just what the sweep would take."""
    if request.undo is not None:
        if "dry_run" in request.model_fields_set and request.dry_run:
            raise Invalid("`undo` has no preview. Leave out `dry_run`, or see memory_timeline(state=archived).")
        return _undo(services, principal, request.undo, request.namespace)
    if request.dry_run:
        with services.vault(principal).read() as tx:
            writable = reachable(tx, principal, request.namespace, Level.WRITE)
            preview = outlook(tx, writable, services.clock(), SOON_DAYS, request.limit, request.keep)
        return {"dry_run": True, "archived": [], "batch": None, **preview}
    with writing(services, principal, new_batch()) as writer:
        writable = reachable(writer.tx, principal, request.namespace, Level.WRITE)
        archived = archive_faded(writer, writable, request.keep)
        left = outlook(writer.tx, writable, writer.now, SOON_DAYS, request.limit, request.keep)
    return {"dry_run": False, "archived": archived, "batch": writer.batch if archived else None, **left}


def about_to_fade(services: Services, principal: Principal, request: FadingRequest) -> Result:
    """As a sweep's preview, but over all that the caller may read."""
    with services.vault(principal).read() as tx:
        return outlook(tx, reachable(tx, principal, request.namespace), services.clock(), request.days, request.limit)


def new_batch() -> str:
    return f"sweep-{secrets.token_hex(4)}"


def archive_faded(writer: Writer, namespaces: Sequence[str], keep: Sequence[int] = ()) -> list[int]:
    """The longest faded first, and at most MOST_AT_ONCE."""
    _, faded = _faded(writer.tx, namespaces, writer.now, MOST_AT_ONCE, keep)
    ids = sorted(memory_id for _, memory_id in faded)
    for memory_id in ids:
        writer.change(memories.get_many(writer.tx, [memory_id])[memory_id], "archive", state="archived")
    return ids


def outlook(
    tx: Tx, namespaces: Sequence[str], now: float, days: int, limit: int, keep: Sequence[int] = (), glance: bool = False
) -> Result:
    """What has faded, and what will fade or expire within `days`."""
    until = now + days * DAY
    faded_total, faded = _faded(tx, namespaces, now, limit, keep, glance)
    fading_total, soon = fading.fading_between(tx, namespaces, (now, until), now, limit, glance=glance)
    expiring = ages.expiring(tx, namespaces, now, until)
    return {
        "faded": _entries(tx, faded, "fades_at", now),
        "faded_total": faded_total,
        "fading": _entries(tx, soon, "fades_at", now),
        "fading_total": fading_total,
        "expiring": _entries(tx, expiring[:limit], "expires_at", now),
        "expiring_total": len(expiring),
        "days": days,
    }


def _faded(
    tx: Tx, namespaces: Sequence[str], now: float, limit: int, keep: Sequence[int], glance: bool = False
) -> tuple[int, list[tuple[float, int]]]:
    total, found = fading.fading_between(tx, namespaces, (_EVER, now), now, limit + len(keep), glance=glance)
    kept = [
        memory.id
        for memory in memories.previews(tx, keep).values()
        if memory.namespace in namespaces and memory.live(now)
    ]
    spared = sum(1 for age in ages.of(tx, kept).values() if (life := fading.half_life(age)) and age.since + life <= now)
    return total - spared, [entry for entry in found if entry[1] not in keep][:limit]


def _entries(tx: Tx, found: Sequence[tuple[float, int]], field: str, now: float) -> list[Result]:
    ids = [memory_id for _, memory_id in found]
    loaded, aged = memories.previews(tx, ids), ages.of(tx, ids)
    return [
        views.heading(loaded[memory_id], now)
        | {field: iso(moment), "strength": round(fading.strength(aged[memory_id], now), 2)}
        for moment, memory_id in found
    ]


def _undo(services: Services, principal: Principal, batch: str, namespace: str | None) -> Result:
    with writing(services, principal) as writer:
        ids = ages.archived_in(writer.tx, batch, reachable(writer.tx, principal, namespace, Level.WRITE))
        if not ids:
            raise NotFound(
                f"Nothing that you may bring back is archived under the batch {batch[:40]!a}. "
                "`memhold report` lists recent sweeps, and memory_update(id=ID, restore=true) brings back one memory."
            )
        warnings = []
        for memory_id in ids:
            memory = memories.get_many(writer.tx, [memory_id])[memory_id]
            # A key has one current holder, and it may have got a new one since.
            holders = memories.holding_key(writer.tx, memory.namespace, memory.key) if memory.key else []
            restored = writer.change(memory, "restore", state="live")
            if holders and memory.superseded_by is None:
                writer.supersede([restored], holders[-1])
                warnings.append(f"#{memory.id} came back as history: #{holders[-1].id} holds its key now.")
    return {"dry_run": False, "batch": batch, "restored": ids, "warnings": warnings[:10]}
