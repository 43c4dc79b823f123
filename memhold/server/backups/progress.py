"""Runs a long job in a thread, and reports on it as a stream of `BackupEvent`."""

import base64
import logging
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Generic

from memhold.errors import MemholdError, Unavailable
from memhold.schemas.backups import BackupEvent, Outcome, Progress

log = logging.getLogger(__name__)

# Well inside any proxy's idle timeout.
HEARTBEAT_SECONDS = 5
_SEND_SECONDS = 60
_PIECES_QUEUED = 4

Report = Callable[[int, int], None]  # how many databases are done, and how many there are


class Job(Generic[Outcome]):
    def __init__(self, heartbeat: float = HEARTBEAT_SECONDS, send_timeout: float = _SEND_SECONDS) -> None:
        self._heartbeat = heartbeat
        self._send_timeout = send_timeout
        self._events: queue.SimpleQueue[BackupEvent[Outcome]] = queue.SimpleQueue()
        self._room = threading.Semaphore(_PIECES_QUEUED)
        self._progress = Progress(done=0, total=1)

    def report(self, done: int, total: int) -> None:
        self._progress = Progress(done=done, total=total)
        self._events.put(BackupEvent(progress=self._progress))

    def send(self, data: bytes) -> None:
        """Sends a piece of a file. It waits for a slow caller, and ends the job if the caller has stopped reading."""
        if not self._room.acquire(timeout=self._send_timeout):
            raise Unavailable("The download stalled. Run the command again.")
        self._events.put(BackupEvent(progress=self._progress, data=base64.b64encode(data).decode()))

    def start(self, work: Callable[[], Outcome]) -> Iterator[BackupEvent[Outcome]]:
        """Work that sends no file is finished even if the caller goes away."""
        threading.Thread(target=self._run, args=(work,), name="backup", daemon=True).start()
        while True:
            event: BackupEvent[Outcome] = BackupEvent(progress=self._progress)
            with suppress(queue.Empty):
                event = self._events.get(timeout=self._heartbeat)
            yield event
            if event.data is not None:
                self._room.release()
            if event.progress is None:
                return

    def _run(self, work: Callable[[], Outcome]) -> None:
        try:
            self._events.put(BackupEvent(result=work()))
        except MemholdError as error:
            self._events.put(BackupEvent.model_validate(error.as_json()))
        except Exception:
            log.exception("A backup command failed.")
            message = "It failed unexpectedly. The server's log has the cause."
            self._events.put(BackupEvent(error=MemholdError.code, message=message))


def streamed(work: Callable[[Report], Outcome]) -> Iterator[BackupEvent[Outcome]]:
    job: Job[Outcome] = Job()
    return job.start(lambda: work(job.report))
