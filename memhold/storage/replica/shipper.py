"""Decides when each database is uploaded. With nothing to send, its threads sleep without a timer."""

import heapq
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from memhold.clock import Clock
from memhold.errors import MemholdError
from memhold.storage.interface import CopyState
from memhold.storage.replica.errors import BucketDown, Fenced

log = logging.getLogger(__name__)

_WORKERS = 8
_BACKLOG_WORKERS = 4


@dataclass(frozen=True)
class Pace:
    """In seconds."""

    gather: float = 0.2  # lets a memory's vector travel with it
    interval: float = 1.0  # between two uploads of one database
    longest_retry: float = 5.0
    timeout: float = 5.0  # how long a revocation waits for its upload, or a start for the bucket
    drain: float = 20.0


@dataclass(slots=True)
class _Track:
    wanted: int = 0  # counts requests to upload
    tried: int = 0  # the count when the last finished try began
    done: int = 0
    due: float | None = None
    running: bool = False
    began: float = float("-inf")
    waiting_since: float | None = None
    next_waiting_since: float | None = None
    failures: int = 0
    problem: str | None = None
    copied_at: float | None = None


class Shipper:
    """Times of waiting are monotonic, so a clock jump neither delays an upload nor shows as lag."""

    def __init__(self, ship: Callable[[str], None], clock: Clock, pace: Pace) -> None:
        self._ship = ship
        self._clock = clock
        self._pace = pace
        self._tracks: dict[str, _Track] = {}
        self._queue: list[tuple[float, str]] = []
        self._backlog: deque[str] = deque()
        self._running = 0
        lock = threading.Lock()
        self._work = threading.Condition(lock)
        self._finished = threading.Condition(lock)
        self._stopped = False
        self._draining = False

    def start(self) -> None:
        for _ in range(_WORKERS):
            threading.Thread(target=self._run, name="shipper", daemon=True).start()

    def wake(self, name: str, waited: float = 0, *, backlog: bool = False) -> None:
        """A `backlog` is left from before the start. It can be thousands of vaults, so new commits go first."""
        now = time.monotonic()
        with self._work:
            track = self._track(name)
            track.wanted += 1
            if track.waiting_since is None:
                track.waiting_since = now - waited
            elif track.running and track.next_waiting_since is None:
                track.next_waiting_since = now
            if backlog and not track.running:
                self._backlog.append(name)
                self._work.notify()
            elif track.due is None:
                self._schedule(name, max(now + self._pace.gather, track.began + self._pace.interval))

    def note_copied(self, name: str, at: float) -> None:
        with self._work:
            track = self._track(name)
            track.copied_at = track.copied_at or at

    def wait(self, name: str, timeout: float) -> str | None:
        """Hurries what is waiting. Returns why it has not been uploaded, or None once it has."""
        with self._work:
            track = self._track(name)
            goal = track.wanted
            if track.done >= goal:
                return None
            # A try that began before now may fail for a reason that has passed.
            track.wanted = fresh = goal + 1
            self._schedule(name, time.monotonic())
            self._finished.wait_for(lambda: track.done >= goal or track.tried >= fresh or self._stopped, timeout)
            return None if track.done >= goal else track.problem or "The bucket is slow to answer."

    def state(self, name: str) -> CopyState:
        with self._work:
            track = self._tracks.get(name) or _Track()
            lag = 0 if track.waiting_since is None else time.monotonic() - track.waiting_since
            return CopyState(round(lag, 3), track.copied_at, track.problem)

    def names(self) -> list[str]:
        with self._work:
            return list(self._tracks)

    def stop(self, *, drain: bool) -> list[str]:
        """Gives what is waiting a few more tries. Returns the databases that still wait."""
        with self._work:
            self._draining = True
            waiting = {name: track for name, track in self._tracks.items() if track.done < track.wanted}
            if drain:
                for name, track in waiting.items():
                    track.failures = 0
                    self._schedule(name, time.monotonic())
                left = list(waiting.values())

                def drained() -> bool:
                    while left and (left[-1].done == left[-1].wanted or left[-1].failures >= 3):
                        left.pop()
                    return not left

                self._finished.wait_for(drained, self._pace.drain)
            self._stopped = True
            self._work.notify_all()
            self._finished.notify_all()
            return [name for name, track in waiting.items() if track.done < track.wanted]

    def _track(self, name: str) -> _Track:
        return self._tracks.get(name) or self._tracks.setdefault(name, _Track())

    def _schedule(self, name: str, due: float) -> None:
        track = self._tracks[name]
        if track.due is None or due < track.due:
            track.due = due
            if not track.running:
                heapq.heappush(self._queue, (due, name))
                self._work.notify()

    def _run(self) -> None:
        while name := self._take():
            goal = self._tracks[name].wanted
            failure: Exception | None = None
            try:
                self._ship(name)
            except Exception as error:
                failure = error
            self._finish(name, goal, failure)
            if isinstance(failure, BucketDown):
                time.sleep(self._pace.gather)  # bounds the rate of retries, however many databases wait

    def _take(self) -> str | None:
        with self._work:
            while not self._stopped:
                if name := self._next_due() or self._next_of_backlog():
                    track = self._tracks[name]
                    track.due, track.running, track.began = None, True, time.monotonic()
                    self._running += 1
                    if self._queue or self._backlog:
                        self._work.notify()  # another thread must now watch the queue
                    return name
                self._work.wait(self._queue[0][0] - time.monotonic() if self._queue else None)
            return None

    def _next_due(self) -> str | None:
        while self._queue and self._queue[0][0] <= time.monotonic():
            due, name = heapq.heappop(self._queue)
            if self._tracks[name].due == due and not self._tracks[name].running:
                return name
        return None

    def _next_of_backlog(self) -> str | None:
        while self._backlog and self._running < _BACKLOG_WORKERS:
            track = self._tracks[name := self._backlog.popleft()]
            if track.done < track.wanted and track.due is None and not track.running:
                return name
        return None

    def _finish(self, name: str, goal: int, failure: Exception | None) -> None:
        with self._work:
            track = self._tracks[name]
            track.running, track.tried = False, goal
            self._running -= 1
            due, track.due = track.due, None
            if failure is None:
                if track.problem:
                    log.info("The copy of %s has caught up.", name)
                track.done, track.failures, track.problem, track.copied_at = goal, 0, None, self._clock()
                track.waiting_since = (track.next_waiting_since or track.began) if track.wanted > goal else None
            else:
                known = isinstance(failure, MemholdError)
                problem = str(failure) if known else "An upload failed unexpectedly. The server's log has the cause."
                if problem != track.problem and not self._stopped:
                    log.warning("The copy of %s is behind: %s", name, problem, exc_info=None if known else failure)
                track.failures, track.problem = track.failures + 1, problem
                if due is None and not isinstance(failure, Fenced):
                    pause = min(self._pace.gather * 2 ** min(track.failures, 10), self._pace.longest_retry)
                    due = time.monotonic() + (0 if self._draining else pause)
            track.next_waiting_since = None
            if due is not None:
                self._schedule(name, due)
            self._finished.notify_all()
