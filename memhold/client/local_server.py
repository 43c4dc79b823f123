"""Starts this machine's own server when something needs it, so that one person needs no deployment.

The server outlives whatever started it, since several editors share it. It inherits the lock that it was started
under: while that lock is held, the recorded process id is known to be the server's.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from memhold import local_files
from memhold.client import config
from memhold.client.http import Client, Unreachable
from memhold.client.private_files import locked, read_record, write_record
from memhold.client.transports import through_urllib
from memhold.errors import CannotStart, Unavailable

TIMEOUT = 60
_FOLDER = "on-demand"
_GRACE_SECONDS = 2
_MAX_LOG_BYTES = 1_000_000


def local_data(url: str | None, token: str | None) -> Path | None:
    """The local server's data folder, unless a flag, the environment or a saved login names another server."""
    target, data = config.find_target(url, token), config.data_folder()
    named = url or config.url_variable() or target.url != config.local_url()
    unconfigured = target.token is None and not named
    return data.absolute() if unconfigured or target.file == data / local_files.OWNER_KEY else None


def ensure_running(data: Path, timeout: float = TIMEOUT) -> None:
    """Raises `Unavailable` if the server is still starting when the time is up. It goes on starting."""
    deadline = time.monotonic() + timeout
    if _answers(data):
        return
    if sys.platform == "win32":
        raise CannotStart("The server runs on Linux and macOS. On Windows, run `memhold login URL`, or use WSL.")
    process = _spawn(data)
    failing_at = deadline
    while not _answers(data):
        if process and process.poll() is not None:
            # It may only have lost a race with a server started by hand.
            failing_at = min(failing_at, time.monotonic() + _GRACE_SECONDS)
            if time.monotonic() >= failing_at:
                raise CannotStart(f"The local server did not start: {_last_line(data)} See {_log(data)}.")
        if time.monotonic() >= deadline:
            raise Unavailable(f"The local server is still starting. See {_log(data)}.")
        time.sleep(0.05)


def stop(data: Path) -> bool:
    """Stops a server that was started on demand, and waits for it. False if there is none."""
    lock = data / _FOLDER / "lock"
    if not lock.exists():
        return False
    with suppress(Unavailable), locked(lock, 0):
        return False
    with suppress(ProcessLookupError):
        if record := read_record(data / _FOLDER / "process.json"):
            os.kill(record["pid"], signal.SIGTERM)
    with locked(lock, time.monotonic() + TIMEOUT):
        return True


def _spawn(data: Path) -> subprocess.Popen[bytes] | None:
    """None if another editor has just started it."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    command = [sys.executable, "-P", "-m", "memhold", "serve", "--host", "127.0.0.1", "--data", str(data)]
    if recorded := local_files.read(data / local_files.SERVER_URL):
        command += ["--port", str(urlsplit(recorded).port)]
    with suppress(Unavailable), locked(data / _FOLDER / "lock", 0) as lock:
        oversized = _log(data).exists() and _log(data).stat().st_size > _MAX_LOG_BYTES
        with _log(data).open("wb" if oversized else "ab") as log:
            process = subprocess.Popen(
                command,
                cwd=data,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                pass_fds=[lock],
            )
        write_record(data / _FOLDER / "process.json", {"pid": process.pid})
        return process
    return None


def _answers(data: Path) -> bool:
    url = local_files.read(data / local_files.SERVER_URL)
    try:
        return url is not None and "status" in Client(url, None, 2, through_urllib).send("GET", "/health").fields()
    except Unreachable:
        return False


def _log(data: Path) -> Path:
    return data / _FOLDER / "server.log"


def _last_line(data: Path) -> str:
    return _log(data).read_text(encoding="utf-8", errors="replace").strip().rpartition("\n")[2]
