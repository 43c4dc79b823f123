"""Work that anyone may ask for and that takes a while: a flood of it waits here, and holds up nothing else."""

import asyncio
import contextvars
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from memhold.errors import Unavailable

P = ParamSpec("P")
T = TypeVar("T")


class BoundedExecutor:
    def __init__(self, name: str, threads: int, most_waiting: int = 200) -> None:
        self._pool = ThreadPoolExecutor(threads, name)
        self._most_waiting = most_waiting
        self._waiting = 0

    async def run(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        if self._waiting >= self._most_waiting:
            raise _too_many()
        self._waiting += 1
        try:
            context = contextvars.copy_context()
            return await asyncio.wrap_future(self._pool.submit(lambda: context.run(work, *args, **kwargs)))
        finally:
            self._waiting -= 1


class TenantExecutor:
    """For work that waits on a host of a tenant's choosing: one slow host takes only that tenant's threads."""

    def __init__(self, name: str, threads: int, threads_per_tenant: int, most_waiting_per_tenant: int = 50) -> None:
        self._executor = BoundedExecutor(name, threads)
        self._threads_per_tenant, self._most_waiting = threads_per_tenant, most_waiting_per_tenant
        self._waiting: Counter[str] = Counter()
        self._slots: dict[str, asyncio.Semaphore] = {}

    async def run(self, tenant_id: str, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        if self._waiting[tenant_id] >= self._most_waiting:
            raise _too_many()
        self._waiting[tenant_id] += 1
        try:
            async with self._slots.setdefault(tenant_id, asyncio.Semaphore(self._threads_per_tenant)):
                return await self._executor.run(work, *args, **kwargs)
        finally:
            self._waiting[tenant_id] -= 1
            if not self._waiting[tenant_id]:
                del self._waiting[tenant_id], self._slots[tenant_id]


def _too_many() -> Unavailable:
    return Unavailable("Too many people are signing in at once. Try again in a few seconds.", retry_after=5)
