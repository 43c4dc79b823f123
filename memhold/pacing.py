"""Lets long work in Python step aside for other tenants' short calls, with which it shares one interpreter."""

from collections.abc import Callable
from contextvars import ContextVar

pause: ContextVar[Callable[[], None] | None] = ContextVar("pause", default=None)


def give_way() -> None:
    """Call it often in a long loop. A pause is short, so one under a lock delays others and never blocks them."""
    if hook := pause.get():
        hook()
