"""What every route works with: settings, services, and the threads that use cases run on."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from memhold.auth.authentication import Authenticator
from memhold.auth.principals import Actor
from memhold.clock import Clock, system_clock
from memhold.memory.search.engine import SearchEngine
from memhold.memory.services import Services
from memhold.memory.upkeep.schedule import Schedule
from memhold.server import first_start
from memhold.server.settings import Settings
from memhold.server.stores import open_store

P = ParamSpec("P")
T = TypeVar("T")

CALL_THREADS = 8
# A pool of its own, so that slow calls hold up no sign-in, health check or refusal.
QUICK_THREADS = 4


class Runtime:
    """Opens the store, so make it after any fork."""

    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        self.settings = settings
        store = open_store(settings, clock)
        search = SearchEngine(store, clock, settings.model, settings.model_dir)
        self.services = Services(store, clock, search, settings.url)
        self.authenticator = Authenticator(self.services, first_start.operator_key(self.services, settings))
        self.upkeep = Schedule(self.services)
        self._calls = ThreadPoolExecutor(CALL_THREADS, "call")
        self._quick = ThreadPoolExecutor(QUICK_THREADS, "quick")

    async def run_for(self, actor: Actor, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs a signed-in caller's use case off the event loop."""
        return await _on(self._calls, partial(work, *args, **kwargs))

    async def run(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs short work on the accounts off the event loop."""
        return await _on(self._quick, partial(work, *args, **kwargs))

    def start(self) -> None:
        self.services.search.start()
        self.upkeep.start()

    def close(self) -> None:
        self._calls.shutdown()
        self._quick.shutdown()
        self.upkeep.stop()
        self.services.search.stop()
        self.services.store.close()


def _on(pool: ThreadPoolExecutor, work: Callable[[], T]) -> asyncio.Future[T]:
    return asyncio.get_running_loop().run_in_executor(pool, contextvars.copy_context().run, work)
