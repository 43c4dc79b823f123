"""Compares each new or changed memory with those most like it, and records conflicts and repeats.

It catches what no save saw: imports, approved proposals, memories brought back. A namespace is compared with itself
alone, so what is recorded depends on nothing that its readers may not read, and it does not matter who set it going.
"""

import time
from collections.abc import Sequence

from memhold.errors import Unavailable
from memhold.memory.conflicts import compare
from memhold.memory.core.services import Services
from memhold.memory.upkeep.likeness import repeats
from memhold.storage.vault import counters, pairs, upkeep
from memhold.storage.vault.pairs import Brief, Pair

STEP = 25
# Enough to join a cluster, without a row for every two of a thousand copies.
_REPEATS_KEPT = 3


def catch_up(services: Services, tenant_id: str, namespaces: Sequence[str], seconds: float) -> int:
    """Scans for about that long. Returns how many memories still await it."""
    deadline = time.monotonic() + seconds
    waiting = backlog(services, tenant_id, namespaces)
    for namespace in sorted(waiting, key=waiting.__getitem__):
        while time.monotonic() < deadline and (done := step(services, tenant_id, namespace)):
            waiting[namespace] -= done
    return sum(max(0, count) for count in waiting.values())


def try_catching_up(services: Services, tenant_id: str, namespaces: Sequence[str], seconds: float) -> int:
    """For a caller who came to read, whom a full disk or a busy vault must not stop."""
    try:
        return catch_up(services, tenant_id, namespaces, seconds)
    except Unavailable:
        return sum(backlog(services, tenant_id, namespaces).values())


def backlog(services: Services, tenant_id: str, namespaces: Sequence[str]) -> dict[str, int]:
    with services.store.vault(tenant_id).read() as tx:
        return upkeep.backlog(tx, namespaces, services.clock())


def step(services: Services, tenant_id: str, namespace: str, size: int = STEP) -> int:
    """Scans a few memories, and returns how many. It stops at one whose vector is still to come."""
    vault, now, engine = services.store.vault(tenant_id), services.clock(), services.search
    model = engine.embedder.label
    with vault.read() as tx:
        latest = counters.current(tx, "seq")
        due = upkeep.unscanned(tx, namespace, now, size)
        vectors = upkeep.first_vectors(tx, [memory_id for _, memory_id in due], model)
        ready = next((n for n, (_, i) in enumerate(due) if vectors.get(i, b"") is None and not engine.fault), len(due))
        subjects = compare.briefs(tx, [memory_id for _, memory_id in due[:ready]], now)
    if ready < len(due):
        engine.embedder.wake(tenant_id)
    if not ready:
        return 0
    found = [pair for subject in subjects.values() for pair in _pairs_of(services, tenant_id, subject, now)]
    with vault.write(lazy=True) as tx:
        pairs.record(tx, found)
        upkeep.advance(tx, namespace, latest if ready == len(due) < size else due[ready - 1][0])
    return ready


def _pairs_of(services: Services, tenant_id: str, subject: Brief, now: float) -> list[Pair]:
    nearby = compare.neighbours(services, tenant_id, [subject.namespace], subject, compare.THOROUGH)
    with services.store.vault(tenant_id).read() as tx:
        loaded = compare.briefs(tx, nearby, now)
        vectors = upkeep.first_vectors(tx, [subject.id, *nearby], services.search.embedder.label)
    others = [loaded[n] for n in nearby if n in loaded and n != subject.id and loaded[n].namespace == subject.namespace]
    conflicts = [finding.pair for finding in compare.findings(subject, others)]
    at_odds = {memory_id for pair in conflicts for memory_id in pair[:2]}
    alike = [
        Pair.of(subject, other, "duplicate")
        for other in others
        if other.id not in at_odds and repeats(subject, other, (vectors.get(subject.id), vectors.get(other.id)))
    ]
    return conflicts + alike[:_REPEATS_KEPT]
