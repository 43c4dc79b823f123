"""Marks the stages of a request for its trace. A stage costs next to nothing while tracing is off."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

# Set for each traced request, by server/middleware/request_trace.py.
start_span: ContextVar[Callable[[str], AbstractContextManager[object]] | None] = ContextVar("start_span", default=None)


@contextmanager
def stage(name: str) -> Iterator[None]:
    """Also works as a decorator. A stage takes only a fixed name, so that no memory's text can reach a trace."""
    if start := start_span.get():
        with start(name):
            yield
    else:
        yield
