"""Archiving the memories that have faded: a preview unless asked, and undone with one call."""

import secrets
from collections.abc import Sequence
from typing import Any

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.clock import DAY, iso
from memhold.errors import Invalid, NotFound
from memhold.memory.core import fading, views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.memory.core.writer import Writer, writing
from memhold.schemas.upkeep import (
    SOON_DAYS,
    ExpiringMemory,
    FadingMemory,
    FadingRequest,
    Outlook,
    Sweep,
    SweepRequest,
    SweepUndone,
)
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import ages, memories

# One transaction holds up the tenant's other writers.
MOST_AT_ONCE = 500
_EVER = -1e18


def sweep(services: Services, principal: Principal, request: SweepRequest) -> Sweep | SweepUndone:
    if request.undo is not None:
        if "dry_run" in request.model_fields_set and request.dry_run:
            raise Invalid("`undo` has no preview. Leave out `dry_run`, or see memory_timeline(state=archived).")
        return undo(services, principal, request)
    return archive(services, principal, request)


def archive(services: Services, principal: Principal, request: SweepRequest, most: int = MOST_AT_ONCE) -> Sweep:
    """Covers the namespaces where the caller may write, so a preview shows just what the sweep would take."""
    if request.dry_run:
        with services.vault(principal).read() as tx:
            writable = reachable(tx, principal, request.namespace, Level.WRITE)
            preview = outlook(tx, writable, services.clock(), SOON_DAYS, request.limit, request.keep)
        return Sweep(dry_run=True, archived=[], batch=None, **dict(preview))
    with writing(services, principal, new_batch()) as writer:
        writable = reachable(writer.tx, principal, request.namespace, Level.WRITE)
        archived = archive_faded(writer, writable, request.keep, most)
        left = outlook(writer.tx, writable, writer.now, SOON_DAYS, request.limit, request.keep)
    return Sweep(dry_run=False, archived=archived, batch=writer.batch if archived else None, **dict(left))


def about_to_fade(services: Services, principal: Principal, request: FadingRequest) -> Outlook:
    """As a sweep's preview, but over all that the caller may read."""
    with services.vault(principal).read() as tx:
        return outlook(tx, reachable(tx, principal, request.namespace), services.clock(), request.days, request.limit)


def new_batch() -> str:
    return f"sweep-{secrets.token_hex(4)}"


def archive_faded(
    writer: Writer, namespaces: Sequence[str], keep: Sequence[int] = (), most: int = MOST_AT_ONCE
) -> list[int]:
    """The longest faded first, and no more than `most`."""
    _, faded = _faded(writer.tx, namespaces, writer.now, most, keep)
    ids = sorted(memory_id for _, memory_id in faded)
    for memory_id in ids:
        writer.change(memories.get_many(writer.tx, [memory_id])[memory_id], "archive", state="archived")
    return ids


def outlook(tx: Tx, namespaces: Sequence[str], now: float, days: int, limit: int, keep: Sequence[int] = ()) -> Outlook:
    until = now + days * DAY
    faded_total, faded = _faded(tx, namespaces, now, limit, keep)
    fading_total, soon = fading.fading_between(tx, namespaces, (now, until), now, limit)
    expiring = ages.expiring(tx, namespaces, now, until)
    return Outlook(
        faded=[FadingMemory(**fields, fades_at=at) for fields, at in _entries(tx, faded, now)],
        faded_total=faded_total,
        fading=[FadingMemory(**fields, fades_at=at) for fields, at in _entries(tx, soon, now)],
        fading_total=fading_total,
        expiring=[ExpiringMemory(**fields, expires_at=at) for fields, at in _entries(tx, expiring[:limit], now)],
        expiring_total=len(expiring),
        days=days,
    )


def _faded(
    tx: Tx, namespaces: Sequence[str], now: float, limit: int, keep: Sequence[int]
) -> tuple[int, list[tuple[float, int]]]:
    total, found = fading.fading_between(tx, namespaces, (_EVER, now), now, limit + len(keep))
    kept = [
        memory.id
        for memory in memories.previews(tx, keep).values()
        if memory.namespace in namespaces and memory.live(now)
    ]
    spared = sum(1 for age in ages.of(tx, kept).values() if (life := fading.half_life(age)) and age.since + life <= now)
    return total - spared, [entry for entry in found if entry[1] not in keep][:limit]


def _entries(tx: Tx, found: Sequence[tuple[float, int]], now: float) -> list[tuple[dict[str, Any], str]]:
    """For each memory: its heading with its strength, and the time at which it fades or expires."""
    ids = [memory_id for _, memory_id in found]
    loaded, aged = memories.previews(tx, ids), ages.of(tx, ids)
    return [
        (
            dict(views.heading(loaded[memory_id], now), strength=round(fading.strength(aged[memory_id], now), 2)),
            iso(moment),
        )
        for moment, memory_id in found
    ]


def undo(services: Services, principal: Principal, request: SweepRequest) -> SweepUndone:
    batch, namespace = request.undo or "", request.namespace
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
            if holder := bring_back(writer, memory):
                warnings.append(f"#{memory.id} came back as history: #{holder.id} holds its key now.")
    return SweepUndone(batch=batch, restored=ids, warnings=warnings[:10])


def bring_back(writer: Writer, memory: Memory) -> Memory | None:
    """A key has one current holder. If it has got a new one since, that supersedes this memory, and is returned."""
    holders = memories.holding_key(writer.tx, memory.namespace, memory.key) if memory.key else []
    restored = writer.change(memory, "restore", state="live")
    if not holders or memory.superseded_by is not None:
        return None
    writer.supersede([restored], holders[-1])
    return holders[-1]
