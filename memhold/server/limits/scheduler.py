"""Shares the threads that run use cases among tenants.

Each tenant has a queue, and the tenant that has lately used least CPU goes first. Fair queues alone are not enough in
Python, where running threads slow each other down. So while a much lighter tenant is active, a busy one runs one call
at a time, and that call pauses (see memhold/pacing.py) whenever the lighter one has a new request in the server.
"""

import asyncio
import contextvars
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from memhold import pacing
from memhold.server.limits.capacity import Capacity
from memhold.server.limits.traffic import Overloaded, Traffic
from memhold.tracing import stage

T = TypeVar("T")

_LOAD_SECONDS = 2.0  # the period over which CPU use is averaged
_CHARGE_SECONDS = 0.05  # how often a running call reports its CPU use, so that one long call makes its tenant busy
_BUSY_CORES = 0.1  # a tenant that uses more is busy
_ACTIVE_SECONDS = 3.0  # how long a lighter tenant counts as active after a call
_STALLED_SECONDS = 0.5  # a call that runs for longer no longer keeps its tenant's other calls waiting
# A busy tenant keeps a quarter of its speed, however many others there are.
_PAUSE_PER_CPU_SECOND = 3.0


@dataclass(eq=False, slots=True)
class _Lane:
    """One tenant's queue, and its recent use of the CPU."""

    tenant: str
    waiting: deque[asyncio.Future[None]] = field(default_factory=deque)
    running: int = 0
    started_at: float = 0.0
    load: float = 0.0
    load_at: float = 0.0
    rival_at: float = -math.inf  # when a much lighter tenant last made a call

    def cores(self, now: float) -> float:
        return self.load * math.exp(min(self.load_at - now, 0) / _LOAD_SECONDS)

    def contested(self, now: float) -> bool:
        return now - self.rival_at < _ACTIVE_SECONDS and self.cores(now) > _BUSY_CORES

    def may_start(self, now: float, max_threads: int) -> bool:
        held = self.running and self.contested(now) and now - self.started_at < _STALLED_SECONDS
        return self.running < max_threads and not held


class Scheduler:
    """Call it only on the event loop's thread, apart from `stand_aside`."""

    def __init__(self, traffic: Traffic, capacity: Capacity) -> None:
        self._capacity = capacity
        self._traffic = traffic
        self._pool = ThreadPoolExecutor(capacity.threads, "call")
        self._lanes: dict[str, _Lane] = {}
        self._queued: set[_Lane] = set()
        self._busy: set[_Lane] = set()
        self._swept_at = 0.0
        self.running = 0

    @property
    def waiting(self) -> int:
        return sum(len(lane.waiting) for lane in list(self._queued))

    async def run(self, tenant: str, work: Callable[[], T]) -> T:
        lane = self._lane_for(tenant)
        with stage("queue"):
            await self._acquire_thread(lane)
        loop = asyncio.get_running_loop()
        call = loop.run_in_executor(self._pool, contextvars.copy_context().run, self._call, loop, lane, work)
        # The slot is freed when the work ends, even if its caller has left by then.
        call.add_done_callback(lambda _: self._finish(lane))
        return await asyncio.shield(call)

    def stand_aside(self, tenant: str, worked: float) -> None:
        """Pauses a background thread, which just spent `worked` seconds on a tenant, for others' new requests."""
        deadline = time.monotonic() + _PAUSE_PER_CPU_SECOND * worked
        while (now := time.monotonic()) < deadline and set(self._tenants_with_new_requests(now)) - {tenant}:
            time.sleep(0.001)

    def close(self) -> None:
        self._pool.shutdown()

    def _lane_for(self, tenant: str) -> _Lane:
        now = time.monotonic()
        if now - self._swept_at > 10 * _LOAD_SECONDS:
            self._swept_at = now
            self._busy = {lane for lane in self._busy if lane.cores(now) > _BUSY_CORES}
            self._lanes = {
                name: lane for name, lane in self._lanes.items() if lane.running or lane.waiting or lane in self._busy
            }
        lane = self._lanes.get(tenant) or self._lanes.setdefault(tenant, _Lane(tenant))
        for other in self._busy:
            if self._lighter(tenant, other, now):
                other.rival_at = now
        return lane

    def _lighter(self, tenant: str | None, than: _Lane, now: float) -> bool:
        lane = self._lanes.get(tenant) if tenant else None
        return lane is not than and (lane is None or 2 * lane.cores(now) < than.cores(now))

    async def _acquire_thread(self, lane: _Lane) -> None:
        slot = asyncio.get_running_loop().create_future()
        lane.waiting.append(slot)
        self._queued.add(lane)
        deadline = time.monotonic() + self._capacity.queue_seconds
        self._dispatch()
        try:
            while not slot.done():
                if time.monotonic() > deadline:
                    raise Overloaded(f"this call waited {self._capacity.queue_seconds:.0f} seconds for its turn")
                await asyncio.wait([slot], timeout=_STALLED_SECONDS)
                self._dispatch()
        except BaseException:
            if slot.done():
                self._finish(lane)
            else:
                self._unqueue(lane, slot)
            raise

    def _dispatch(self) -> None:
        now = time.monotonic()
        threads, per_tenant = self._capacity.threads, self._capacity.threads_per_tenant
        while self.running < threads and (ready := [lane for lane in self._queued if lane.may_start(now, per_tenant)]):
            lane = min(ready, key=lambda lane: (lane.running, lane.cores(now)))
            lane.running, lane.started_at = lane.running + 1, now
            self.running += 1
            lane.waiting[0].set_result(None)
            self._unqueue(lane, lane.waiting[0])

    def _unqueue(self, lane: _Lane, slot: asyncio.Future[None]) -> None:
        lane.waiting.remove(slot)
        if not lane.waiting:
            self._queued.remove(lane)

    def _charge(self, lane: _Lane, cpu_seconds: float) -> None:
        now = time.monotonic()
        lane.load, lane.load_at = lane.cores(now) + cpu_seconds / _LOAD_SECONDS, now
        if lane.load > _BUSY_CORES:
            self._busy.add(lane)

    def _finish(self, lane: _Lane) -> None:
        lane.running -= 1
        self.running -= 1
        self._dispatch()

    def _call(self, loop: asyncio.AbstractEventLoop, lane: _Lane, work: Callable[[], T]) -> T:
        """On a thread of the pool."""
        began = charged_up_to = time.thread_time()
        paused, charged_at = 0.0, time.monotonic()

        def charge() -> None:
            nonlocal charged_up_to, charged_at
            cpu_time = time.thread_time()
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._charge, lane, cpu_time - charged_up_to)
            charged_up_to, charged_at = cpu_time, time.monotonic()

        def give_way() -> None:
            nonlocal paused
            if time.monotonic() - charged_at > _CHARGE_SECONDS:
                charge()
            while lane.contested(now := time.monotonic()) and self._should_pause(lane, now):
                if paused > self._capacity.priority_seconds + _PAUSE_PER_CPU_SECOND * (time.thread_time() - began):
                    return
                time.sleep(0.001)
                paused += time.monotonic() - now

        pacing.pause.set(give_way)
        try:
            give_way()
            with stage("call"):
                return work()
        finally:
            charge()

    def _should_pause(self, lane: _Lane, now: float) -> bool:
        return any(self._lighter(tenant, lane, now) for tenant in self._tenants_with_new_requests(now))

    def _tenants_with_new_requests(self, now: float) -> list[str | None]:
        tickets = list(self._traffic.tickets)  # copied in one step, since the event loop changes it
        return [ticket.tenant for ticket in tickets if now - ticket.since < self._capacity.priority_seconds]
