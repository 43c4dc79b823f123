"""The little that replication asks of an object store. Any doubt raises `BucketDown`."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import NamedTuple, Protocol, TypeVar

from memhold.storage.replica.errors import BucketDown

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Listed(NamedTuple):
    key: str
    size: int
    modified: float  # by the store's clock


class Objects(Protocol):
    def get(self, key: str) -> bytes | None:
        """None only when the store says that there is no such object."""

    def put(self, key: str, data: bytes) -> None: ...

    def create(self, key: str, data: bytes) -> bool:
        """False, and nothing is written, if the object exists."""

    def list(self, prefix: str, after: str = "") -> Iterator[Listed]:
        """In the order of their keys."""

    def delete(self, keys: Sequence[str]) -> None:
        """An absent object is no error."""


def in_parallel(work: Callable[[_Item], _Result], items: Iterable[_Item], width: int) -> Iterator[_Result]:
    """Results in order, with at most `width` of them in memory. Hides the store's latency."""
    remaining = iter(items)
    with ThreadPoolExecutor(width, thread_name_prefix="bucket") as pool:
        running = [pool.submit(work, item) for item in islice(remaining, width)]
        while running:
            result = running.pop(0).result()
            running.extend(pool.submit(work, item) for item in islice(remaining, 1))
            yield result


def within(seconds: float, work: Callable[[], _Result]) -> _Result:
    """The work goes on after the time is up, and never holds up the process's exit."""
    future: Future[_Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="bucket", daemon=True).start()
    try:
        return future.result(seconds)
    except TimeoutError:
        raise BucketDown("The bucket is slow to answer.") from None
