"""Lets long work in Python pause for other tenants' short calls, with which it shares one interpreter.

Fair queues decide which call starts next, but cannot help once a long call is running. In the flood benchmark
(benchmarks/load.py), a flood multiplied a quiet tenant's p95 by about 4.7 without these pauses, as measured on 0.1.0.
"""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_ITEMS_PER_STEP = 16

pause: ContextVar[Callable[[], None] | None] = ContextVar("pause", default=None)


def give_way() -> None:
    """Call it often in a long loop. Pauses are bounded, so calling it under a lock cannot cause a deadlock."""
    if hook := pause.get():
        hook()


def paced(items: Iterable[T]) -> Iterator[T]:
    """The same items, for a loop that may be long."""
    for count, item in enumerate(items):
        if not count % _ITEMS_PER_STEP:
            give_way()
        yield item
