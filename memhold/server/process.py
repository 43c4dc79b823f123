"""Runs the app under gunicorn, with one uvicorn worker that owns the data folder."""

import json
import logging
import os
import signal
import socket
import sys
import threading
from contextlib import nullcontext
from typing import Any, ClassVar

from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.glogging import Logger
from starlette.types import ASGIApp
from uvicorn_worker import UvicornWorker

from memhold import local_files
from memhold.errors import CannotStart, MemholdError
from memhold.server import logs, tuning
from memhold.server.settings import Settings
from memhold.storage.sqlite.folder_lock import folder_lock

# Calls in flight get the first part of the grace period, and the last uploads the rest.
CALL_GRACE_SECONDS = 15
GRACE_SECONDS = 40
# Long enough to restore the accounts from a slow bucket at start.
SILENCE_SECONDS = 300


class Worker(UvicornWorker):  # type: ignore[misc]
    CONFIG_KWARGS: ClassVar[dict[str, Any]] = {
        "http": "memhold.server.limits.connection:BoundedConnection",
        "ws": "none",
        "lifespan": "on",
        "access_log": False,
        "proxy_headers": False,
        "server_header": False,
        "timeout_graceful_shutdown": CALL_GRACE_SECONDS,
    }


class _Logger(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        self.error_log.handlers = logging.getLogger().handlers
        self.error_log.setLevel(logging.WARNING)


class _Arbiter(Arbiter):  # type: ignore[misc]
    def handle_int(self) -> None:
        """Ctrl-C, and Fly's default signal, stop as gently as SIGTERM."""
        self.handle_term()

    def handle_hup(self) -> None:
        """A reload would run two workers on the folder at once, so a hang-up stops the server too."""
        self.handle_term()

    def handle_ttin(self) -> None:
        """There is never a second worker."""

    def handle_usr2(self) -> None:
        """Nor a second master."""


class _Application(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, listener: socket.socket, as_json: bool) -> None:
        self._settings = settings
        self._as_json = as_json
        self._listener = listener
        self._master_alive = os.pipe()
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._listener.detach()}",
            "workers": 1,
            "worker_class": Worker,
            "logger_class": _Logger,
            "graceful_timeout": GRACE_SECONDS,
            "timeout": SILENCE_SECONDS,
            "keepalive": 75,
            "umask": 0o077,
            "control_socket_disable": True,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> ASGIApp:
        """Runs in the worker, after the fork."""
        tuning.in_worker()
        from memhold.server import first_start
        from memhold.server.app import create_app
        from memhold.server.runtime import Runtime

        self._stop_with_master()
        try:
            is_first = first_start.is_pending(self._settings)
            runtime = Runtime(self._settings)
            link = first_start.console_link(runtime.services) if is_first else None
        except MemholdError as error:
            print(f"Error: {error.message}", file=sys.stderr, flush=True)
            sys.exit(Arbiter.WORKER_BOOT_ERROR)
        summary = {"mcp_url": self._settings.mcp_url, "data": self._settings.data_place} | (
            {"console_link": link} if link else {}
        )
        print(json.dumps(summary) if self._as_json else first_start.greeting(self._settings, link), flush=True)
        return create_app(runtime)

    def _stop_with_master(self) -> None:
        """An orphaned worker would keep the port and the folder from the next start."""
        reading, writing = self._master_alive
        os.close(writing)

        def wait() -> None:
            os.read(reading, 1)
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=wait, name="master-watch", daemon=True).start()


def serve(settings: Settings, *, as_json: bool = False) -> None:
    tuning.before_imports()
    logs.configure(settings.log_level)
    os.umask(0o077)
    # Where no variable names a proxy, urllib asks macOS, which can crash a forked process. Its manual gives this cure.
    if sys.platform == "darwin" and not any(
        name.lower().endswith("_proxy") and os.environ[name] for name in os.environ
    ):
        os.environ["no_proxy"] = "*"
    # A node on PostgreSQL needs a folder only for the keys of a first start.
    keeps_files = not (settings.database_url and settings.operator_key)
    with folder_lock(settings.data) if keeps_files else nullcontext():
        listener = _listen(settings)
        if keeps_files and local_files.read(path := settings.data / local_files.SERVER_URL) != settings.local_url:
            local_files.write_private(path, settings.local_url)
        _Arbiter(_Application(settings, listener, as_json)).run()


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, dualstack_ipv6=settings.host == "::")
    except OSError as error:
        raise CannotStart(
            f"Cannot listen on {settings.host} port {settings.port}: {error.strerror}. Set PORT or MEMHOLD_HOST."
        ) from error
