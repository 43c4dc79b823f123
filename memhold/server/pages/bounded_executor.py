"""Work that anyone may ask for and that takes a while: a flood of it waits here, and holds up nothing else."""

import asyncio
import contextvars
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
            raise Unavailable("Too many people are signing in at once. Try again in a few seconds.", retry_after=5)
        self._waiting += 1
        try:
            context = contextvars.copy_context()
            return await asyncio.wrap_future(self._pool.submit(lambda: context.run(work, *args, **kwargs)))
        finally:
            self._waiting -= 1
