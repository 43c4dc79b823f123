"""Lets long work in Python step aside for other tenants' short calls, with which it shares one interpreter."""

from collections.abc import Callable
from contextvars import ContextVar

pause: ContextVar[Callable[[], None] | None] = ContextVar("pause", default=None)


def give_way() -> None:
    """Call it about every millisecond of a long loop, holding no lock that other tenants need."""
    if hook := pause.get():
        hook()
