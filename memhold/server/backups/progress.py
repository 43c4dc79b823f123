"""Long work as a stream of events: `progress` at least every few seconds, then one `result` or one `error`."""

import logging
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress

from memhold.errors import MemholdError
from memhold.schemas.base import Result

log = logging.getLogger(__name__)

# Well inside any proxy's idle timeout.
HEARTBEAT_SECONDS = 5

Report = Callable[[int, int], None]  # how many databases are done, and how many there are


def progress(done: int, total: int) -> Result:
    return {"progress": {"done": done, "total": total}}


def streamed(work: Callable[[Report], Result]) -> Iterator[Result]:
    """The work has a thread of its own, and is finished even if the caller goes away."""
    events: queue.SimpleQueue[Result] = queue.SimpleQueue()

    def run() -> None:
        try:
            events.put({"result": work(lambda done, total: events.put(progress(done, total)))})
        except MemholdError as error:
            events.put(error.as_json())
        except Exception:
            log.exception("A backup command failed.")
            events.put(MemholdError("It failed unexpectedly. The server's log has the cause.").as_json())

    threading.Thread(target=run, name="backup", daemon=True).start()
    event = progress(0, 1)
    while "progress" in event:
        with suppress(queue.Empty):
            event = events.get(timeout=HEARTBEAT_SECONDS)
        yield event
