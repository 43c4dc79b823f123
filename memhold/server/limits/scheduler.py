"""Shares the threads that run use cases among tenants.

Each tenant has a queue, and the one that has lately used least CPU goes first. That is not enough in Python, where
running threads slow each other down. So while a much lighter tenant is about, a busy one runs one call at a time, and
that call stands still whenever the lighter one has a fresh request in the server.
"""

import asyncio
import contextvars
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from memhold import pacing
from memhold.server.limits.traffic import Overloaded, Traffic

T = TypeVar("T")

THREADS = 12
# A tenant whose calls all wait for its vault, or for a restore, must leave threads to the others.
THREADS_A_TENANT = 4
WAIT_SECONDS = 20.0

_LOAD_SECONDS = 2.0  # over which use of the CPU is averaged
_BUSY_CORES = 0.1
_ABOUT_SECONDS = 3.0  # how long a lighter tenant counts as about, after a call of its own
_STALLED_SECONDS = 0.5  # a call that runs for longer no longer keeps the rest of its tenant waiting
_FRESH_SECONDS = 0.06
# A busy tenant keeps a quarter of its speed, however many others there are.
_PAUSE_A_CPU_SECOND = 3.0


@dataclass(eq=False, slots=True)
class _Lane:
    tenant: str
    waiting: deque[asyncio.Future[None]] = field(default_factory=deque)
    running: int = 0
    started_at: float = 0.0
    load: float = 0.0
    load_at: float = 0.0
    rival_at: float = -math.inf

    def cores(self, now: float) -> float:
        return self.load * math.exp(min(self.load_at - now, 0) / _LOAD_SECONDS)

    def contested(self, now: float) -> bool:
        return now - self.rival_at < _ABOUT_SECONDS and self.cores(now) > _BUSY_CORES

    def may_start(self, now: float) -> bool:
        held = self.running and self.contested(now) and now - self.started_at < _STALLED_SECONDS
        return self.running < THREADS_A_TENANT and not held


class Scheduler:
    """Call it only on the event loop's thread."""

    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._pool = ThreadPoolExecutor(THREADS, "call")
        self._lanes: dict[str, _Lane] = {}
        self._queued: set[_Lane] = set()
        self._busy: set[_Lane] = set()
        self._swept_at = 0.0
        self.running = 0

    @property
    def waiting(self) -> int:
        return sum(len(lane.waiting) for lane in list(self._queued))

    async def run(self, tenant: str, work: Callable[[], T]) -> T:
        lane = self._arrive(tenant)
        await self._turn(lane)
        spent = [0.0]
        call = asyncio.get_running_loop().run_in_executor(
            self._pool, contextvars.copy_context().run, self._call, lane, work, spent
        )
        # The turn ends when the thread does, even if its caller has left by then.
        call.add_done_callback(lambda _: self._finish(lane, spent[0]))
        return await asyncio.shield(call)

    def stand_aside(self, tenant: str, worked: float) -> None:
        """For a background thread that has just worked this many seconds for a tenant. Any thread may call it."""
        deadline = time.monotonic() + _PAUSE_A_CPU_SECOND * worked
        while (now := time.monotonic()) < deadline and any(other != tenant for other in self._freshly_asking(now)):
            time.sleep(0.001)

    def close(self) -> None:
        self._pool.shutdown()

    def _arrive(self, tenant: str) -> _Lane:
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

    async def _turn(self, lane: _Lane) -> None:
        turn = asyncio.get_running_loop().create_future()
        lane.waiting.append(turn)
        self._queued.add(lane)
        deadline = time.monotonic() + WAIT_SECONDS
        self._dispatch()
        try:
            while not turn.done():
                if time.monotonic() > deadline:
                    raise Overloaded(f"this call waited {WAIT_SECONDS:.0f} seconds for its turn")
                await asyncio.wait([turn], timeout=_STALLED_SECONDS)
                self._dispatch()
        except BaseException:
            if turn.done():
                self._finish(lane, 0)
            else:
                self._unqueue(lane, turn)
            raise

    def _dispatch(self) -> None:
        now = time.monotonic()
        while self.running < THREADS and (ready := [lane for lane in self._queued if lane.may_start(now)]):
            lane = min(ready, key=lambda lane: (lane.running, lane.cores(now)))
            lane.running, lane.started_at = lane.running + 1, now
            self.running += 1
            lane.waiting[0].set_result(None)
            self._unqueue(lane, lane.waiting[0])

    def _unqueue(self, lane: _Lane, turn: asyncio.Future[None]) -> None:
        lane.waiting.remove(turn)
        if not lane.waiting:
            self._queued.remove(lane)

    def _finish(self, lane: _Lane, cpu_seconds: float) -> None:
        now = time.monotonic()
        lane.load, lane.load_at = lane.cores(now) + cpu_seconds / _LOAD_SECONDS, now
        if lane.load > _BUSY_CORES:
            self._busy.add(lane)
        lane.running -= 1
        self.running -= 1
        self._dispatch()

    def _call(self, lane: _Lane, work: Callable[[], T], spent: list[float]) -> T:
        """On a thread of the pool."""
        began, paused = time.thread_time(), 0.0

        def give_way() -> None:
            nonlocal paused
            while lane.contested(now := time.monotonic()) and self._outranked(lane, now):
                if paused > _FRESH_SECONDS + _PAUSE_A_CPU_SECOND * (time.thread_time() - began):
                    return
                time.sleep(0.001)
                paused += time.monotonic() - now

        pacing.pause.set(give_way)
        try:
            give_way()
            return work()
        finally:
            spent[0] = time.thread_time() - began

    def _outranked(self, lane: _Lane, now: float) -> bool:
        return any(self._lighter(tenant, lane, now) for tenant in self._freshly_asking(now))

    def _freshly_asking(self, now: float) -> list[str | None]:
        tickets = list(self._traffic.tickets)  # copied in one step, since the event loop changes it
        return [ticket.tenant for ticket in tickets if now - ticket.since < _FRESH_SECONDS]
