"""Drafts items in a second process, while the server stores the ones before.

Checking, redacting and analysing text is most of an import's work, and it is all Python: inside the server it would
hold the interpreter's lock, and every other tenant's calls would wait for it. The process starts with the first large
batch and ends soon after the last. If it cannot run, the server does the work itself.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from memhold.auth.principals import Principal
from memhold.errors import Forbidden, Invalid, TooLarge
from memhold.memory.transfer.importing.items import Draft, Drafter
from memhold.storage.records import Author

log = logging.getLogger(__name__)

IDLE_SECONDS = 15.0
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"

# For each item its draft, or the refusal as JSON.
Drafted = list[Draft | dict[str, Any]]


@dataclass(frozen=True)
class Job:
    principal: Principal
    namespace: str | None
    authors: dict[str, Author]
    items: list[Any]
    analyse: bool

    def run(self) -> Drafted:
        drafter = Drafter(self.principal, self.namespace, self.authors)
        drafted: Drafted = []
        for sent in self.items:
            try:
                drafted.append(drafter.draft(sent, analyse=self.analyse))
            except (Invalid, Forbidden, TooLarge) as error:
                drafted.append(error.as_json())
        return drafted


class DraftingProcess:
    """Imports take turns with it, a batch each."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._timer: threading.Timer | None = None

    def run(self, jobs: Sequence[Job]) -> Generator[Drafted]:
        """Each job's result. The next job is under way while the caller works on this one's. Close the generator."""
        with self._lock:
            if self._timer:
                self._timer.cancel()
            waiting = self._send(jobs[0])
            try:
                for job, following in zip(jobs, [*jobs[1:], None], strict=True):
                    drafted = self._receive() if waiting else None
                    waiting = drafted is not None and following is not None and self._send(following)
                    yield job.run() if drafted is None else drafted
            finally:
                if waiting:  # Its answer must not reach the next import.
                    self._stop()
                self._timer = threading.Timer(IDLE_SECONDS, self.close)
                self._timer.daemon = True
                self._timer.start()

    def close(self) -> None:
        with self._lock:
            self._stop()

    def _send(self, job: Job) -> bool:
        try:
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-c", _START, *sys.path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            assert self._process.stdin
            self._process.stdin.write(pickle.dumps(job))
            self._process.stdin.flush()
        except (OSError, RecursionError) as error:
            self._abandon(error)
            return False
        return True

    def _receive(self) -> Drafted | None:
        assert self._process and self._process.stdout
        try:
            drafted: Drafted = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self._abandon(error)
            return None
        return drafted

    def _abandon(self, error: Exception) -> None:
        log.warning("the import's second process failed", extra={"facts": {"cause": type(error).__name__}})
        self._stop()

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


PROCESS = DraftingProcess()


def serve() -> None:
    """The second process. It ends with its input, so it never outlives the server."""
    if hasattr(os, "nice"):
        os.nice(5)
    with suppress(EOFError, BrokenPipeError):
        while True:
            sys.stdout.buffer.write(pickle.dumps(pickle.load(sys.stdin.buffer).run()))
            sys.stdout.buffer.flush()
