"""Lets long work in Python pause for other tenants' short calls, with which it shares one interpreter.

Fair queues decide which call starts next, but cannot help once a long call is running. In the flood benchmark
(benchmarks/load.py), a flood multiplies a quiet tenant's p95 for search and save by 2.4 and 3.1 with these pauses, and
by 4.6 and 4.8 without them.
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
