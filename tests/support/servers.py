"""Real servers on loopback: in a thread of the test process (quick), or as `memhold serve` (the whole program)."""

import itertools
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar

import uvicorn
from platformdirs import user_cache_path

from memhold.client.http import Client, Unreachable
from memhold.client.transports import through_urllib
from memhold.clock import system_clock
from memhold.errors import MemholdError
from memhold.outbound import GuardedClient
from memhold.server.app import create_app
from memhold.server.limits.connection import BoundedConnection
from memhold.server.runtime import Runtime
from memhold.server.settings import load_settings
from memhold.server.stores import open_store
from memhold.storage.vault import search

OPERATOR_KEY = "operator-key-for-tests-0123456789abcdef"
MODEL_DIR = Path(os.environ.get("MEMHOLD_MODEL_DIR") or user_cache_path("memhold", appauthor=False) / "models")
TIMEOUT = 120
# A team that a test leaves with this many passages to embed is deleted.
BACKLOG = 40

_numbers = itertools.count(1)


class Backend:
    """With `pytest --postgres`, each server's folder stands for a fresh database, unless it has a bucket."""

    postgres = False
    _urls: ClassVar[dict] = {}

    @classmethod
    def url_for(cls, folder):
        if cls.postgres and folder not in cls._urls:
            from tests.support.postgres import new_url

            cls._urls[folder] = new_url()
        return cls._urls.get(folder)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, what="the condition", timeout=TIMEOUT):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


class MovableClock:
    """The real time, plus what a test has skipped."""

    def __init__(self):
        self.skipped = 0

    def __call__(self):
        return round(system_clock() + self.skipped, 3)

    def advance(self, seconds):
        self.skipped += seconds


@dataclass
class Reply:
    error: bool
    text: str
    data: dict


class Agent:
    """A bearer key. `ok` and `refused` call tools over /mcp; `api` reaches /api/v1.

    It sends as the hooks do, which takes less than half the CPU of httpx2. The command line's tests use httpx2.
    """

    def __init__(self, url, token, name=None, key_id=None):
        self.token, self.name, self.key_id = token, name, key_id
        self.client = Client(url, token, TIMEOUT, through_urllib)
        self.api = self.client.request

    def post(self, method, params=None):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}
        return self.client.send("POST", "/mcp", json.dumps(message).encode(), headers)

    def rpc(self, method, params=None):
        response = self.post(method, params)
        assert response.status == 200 and "result" in response.json(), response
        return response.json()["result"]

    def call(self, tool, /, **arguments):
        result = self.rpc("tools/call", {"name": tool, "arguments": arguments})
        return Reply(bool(result.get("isError")), result["content"][0]["text"], result.get("structuredContent"))

    def ok(self, tool, /, **arguments):
        reply = self.call(tool, **arguments)
        assert not reply.error, reply.text
        return reply.data

    def refused(self, tool, /, **arguments):
        """Returns the refusal's text."""
        reply = self.call(tool, **arguments)
        assert reply.error, reply.text
        return reply.text

    def save(self, content, **arguments):
        return self.ok("memory_save", content=content, **arguments)["id"]

    def search(self, query, **arguments):
        return [hit["id"] for hit in self.ok("memory_search", query=query, **arguments)["results"]]

    def timeline(self, **arguments):
        return [entry["id"] for entry in self.ok("memory_timeline", **arguments)["results"]]

    def settle(self):
        wait_until(self._is_settled, "embeddings")

    def _is_settled(self):
        pending = self.ok("memory_status")["pending_embeddings"]
        if pending and (server := ThreadServer.running.get(self.client.url)):
            server.runtime.services.search.await_idle(0.5)  # cheaper than asking again and again
        return not pending


class Team:
    """A tenant, set up by the operator."""

    def __init__(self, server, name=None):
        self.server, self.name = server, name or f"team{next(_numbers)}"
        self.id = server.operator.api("POST", "/tenants", {"name": self.name})["id"]
        self._people = set()

    def api(self, method, path, /, **arguments):
        return self.server.operator.api(method, path, {"tenant": self.name, **arguments})

    def user(self, name, role="member"):
        self._people.add(name)
        return self.api("POST", "/users", name=name, role=role)

    def agent(self, name, user=None, **key):
        """A new key. `user` is added as a member if new; `key` takes read_only, manage, namespaces and expires."""
        if user and user not in self._people:
            self.user(user)
        made = self.api("POST", "/keys", agent=name, user=user, **key)
        return Agent(self.server.url, made["token"], name, made["id"])

    def admin(self, user="root"):
        """A managing key of a new tenant admin."""
        self.user(user, "admin")
        return self.agent(f"{user}-cli", user, manage=True)

    def grant(self, subject, namespace, level):
        return self.api("PUT", "/grants", subject=subject, namespace=namespace, level=level)


class _Server:
    """`start` may be called again after `stop`, on the same folder and port."""

    def __init__(self, folder):
        self.folder, self.port = Path(folder), free_port()
        self.data = self.folder / "data"
        self.url = f"http://127.0.0.1:{self.port}"
        self.operator = Agent(self.url, OPERATOR_KEY)
        self.anonymous = Client(self.url, timeout=TIMEOUT)
        self.teams = []

    def team(self, name=None):
        self.teams.append(team := Team(self, name))
        return team

    def __enter__(self):
        return self.start()

    def __exit__(self, *error):
        self.stop()


def resolve_loopback_only(host):
    """In place of DNS, so that no address in a test, chosen or random, leads beyond this machine."""
    if host not in ("127.0.0.1", "localhost"):
        raise socket.gaierror(host)
    return ["127.0.0.1"]


class ThreadServer(_Server):
    """`settings` are fields of Settings. `runtime` and `clock` are open to the test."""

    running: ClassVar[dict] = {}  # by URL

    def __init__(
        self,
        folder,
        capacity=None,
        timer=time.monotonic,
        account_limits=None,
        outbound=None,
        open_store=open_store,
        **settings,
    ):
        super().__init__(folder)
        outbound = outbound or GuardedClient(resolve=resolve_loopback_only, seconds=TIMEOUT)
        self._parts = {"account_limits": account_limits, "outbound": outbound, "open_store": open_store}
        self.capacity, self._timer = capacity, timer
        self.clock = MovableClock()
        self.settings = {"operator_key": OPERATOR_KEY, "model_dir": MODEL_DIR, "rate_limit": 0, **settings}
        if not {"database_url", "backup_key"} & settings.keys():
            self.settings["database_url"] = Backend.url_for(self.folder)

    def start(self):
        settings = load_settings(data=self.data, port=self.port, **self.settings)
        self.runtime = Runtime(settings, self.clock, capacity=self.capacity, timer=self._timer, **self._parts)
        self.app = create_app(self.runtime)
        protocol = partial(BoundedConnection, capacity=self.capacity)
        config = uvicorn.Config(
            self.app, port=self.port, log_config=None, http=protocol, ws="none", proxy_headers=False
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()
        wait_until(lambda: self._server.started or not self._thread.is_alive(), "the server")
        assert self._server.started
        self.running[self.url] = self
        return self

    def stop(self):
        self.running.pop(self.url, None)
        self._server.should_exit = True
        self._thread.join(TIMEOUT)

    def delete_if_backlogged(self, team):
        engine, store = self.runtime.services.search, self.runtime.services.store
        waiting = []
        # The test may have deleted the team itself.
        with suppress(MemholdError), store.vault(team.id).read() as tx:
            waiting = search.waiting(tx, engine.embedder.label, BACKLOG)
        if len(waiting) == BACKLOG:
            self.operator.api("DELETE", f"/tenants/{team.name}")
            engine.await_idle(5)


def clean_environment(home, **variables):
    """No setting, login or cloud credential of the person who runs the tests. None removes a variable."""
    dropped = ("MEMHOLD_", "AWS_", "OTEL_", "XDG_", "PORT", "BUCKET_NAME", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    environment |= {"HOME": home, "MEMHOLD_MODEL_DIR": MODEL_DIR, "AWS_EC2_METADATA_DISABLED": "true", **variables}
    return {name: str(value) for name, value in environment.items() if value is not None}


class ProcessServer(_Server):
    """`variables` are environment variables, and `prefix` a command to run it under. Output goes to `log`."""

    def __init__(self, folder, prefix=(), **variables):
        super().__init__(folder)
        self._prefix = prefix
        self.folder.mkdir(parents=True, exist_ok=True)
        self.log = self.folder / "server.log"
        usual = {"MEMHOLD_DATA": self.data, "PORT": self.port, "MEMHOLD_OPERATOR_KEY": OPERATOR_KEY}
        if not {"MEMHOLD_DATABASE_URL", "MEMHOLD_S3_BUCKET", "MEMHOLD_BACKUP_KEY"} & variables.keys():
            usual["MEMHOLD_DATABASE_URL"] = Backend.url_for(self.folder)
        self.environment = clean_environment(self.folder, **usual | {"MEMHOLD_RATE_LIMIT": 0} | variables)

    def launch(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*self._prefix, sys.executable, "-m", "memhold", "serve"],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self

    def start(self):
        self.launch()
        wait_until(self._answers, "the server")
        return self

    def failure(self):
        """Starts a server that must refuse to, and returns what it said."""
        assert self.launch().process.wait(TIMEOUT) != 0
        return self.log.read_text()

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
        return self.process.wait(TIMEOUT)

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return self.anonymous.send("GET", "/health")
        except Unreachable:
            return None
