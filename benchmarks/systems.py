"""memhold and two peers as servers on loopback, each driven over MCP by the same small client."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from memhold.client.http import Client

KEY = "benchmark-key-0123456789abcdef0123456789"
# Gives mnemon the same model as the other peer, and keeps it on loopback.
_MNEMON_LAUNCHER = """
import functools, sys, fastembed, uvicorn, mnemon.cli, mnemon.embedder
mnemon.embedder._model = fastembed.TextEmbedding(
    "sentence-transformers/all-MiniLM-L6-v2", specific_model_path=sys.argv.pop(1))
uvicorn.run = functools.partial(lambda run, app, **options: run(app, **options | {"host": "127.0.0.1"}), uvicorn.run)
mnemon.cli.main()
"""


class Connection:
    """One MCP client on a kept-alive connection."""

    def __init__(self, port: int, token: str) -> None:
        self._http = http.client.HTTPConnection("127.0.0.1", port, timeout=300)
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
            "Content-Type": "application/json",
        }
        self._sent = 0
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self._headers["MCP-Protocol-Version"] = self._ask("initialize", hello)["protocolVersion"]
        self._post({"method": "notifications/initialized"})

    def call(self, tool: str, /, **arguments: object) -> tuple[dict, str]:
        result = self._ask("tools/call", {"name": tool, "arguments": arguments})
        text = "\n".join(part["text"] for part in result["content"])
        if result.get("isError"):
            raise RuntimeError(f"{tool}: {text}")
        return result.get("structuredContent") or {}, text

    def _ask(self, method: str, params: dict) -> dict:
        self._sent += 1
        return json.loads(self._post({"id": self._sent, "method": method, "params": params}))["result"]

    def _post(self, message: dict, *, again: bool = True) -> str:
        try:
            self._http.request("POST", "/mcp", json.dumps({"jsonrpc": "2.0", **message}).encode(), self._headers)
            response = self._http.getresponse()
        except ConnectionError:  # the server closed an idle connection
            if not again:
                raise
            self._http.close()
            return self._post(message, again=False)
        body = response.read().decode()
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        if response.status >= 300:
            raise RuntimeError(f"HTTP {response.status}: {body[:200]}")
        events = re.findall(r"^data:(.*\S)", body, re.MULTILINE)
        return events[-1] if events else body


class System:
    """`began` is when the process was started, and `healthy_after` how long it then took to answer /health."""

    token = KEY

    def __init__(self, folder: Path, peers: Path | None = None) -> None:
        self.folder, self.peers = folder, peers and peers.resolve()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def command(self) -> tuple[list[object], dict[str, object]]:
        raise NotImplementedError

    def save(self, connection: Connection, memory: dict) -> object:
        raise NotImplementedError

    def search(self, connection: Connection, query: str) -> list:
        raise NotImplementedError

    def settle(self, connection: Connection) -> None:
        """Waits until all that was saved is embedded. The peers embed before they reply."""

    def connect(self) -> Connection:
        return Connection(self.port, self.token)

    def start(self) -> None:
        words, variables = self.command()
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MEMHOLD_", "AWS_"))}
        environment = inherited | {name: str(value) for name, value in variables.items()}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        log = self.folder / "log"
        self.began = time.perf_counter()
        with log.open("a") as output:
            self.process = subprocess.Popen(
                list(map(str, words)), env=environment, stdout=output, stderr=output, start_new_session=True
            )
        while not self._answers():
            if self.process.poll() is not None or time.perf_counter() - self.began > 120:
                self.stop()
                raise RuntimeError(f"The server did not start: {log.read_text()[-500:]}")
            time.sleep(0.01)
        self.healthy_after = time.perf_counter() - self.began

    def stop(self) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(60)
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def __enter__(self) -> "System":
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()

    def megabytes(self) -> float:
        """The proportional set size of the server's process group. Linux only."""
        kilobytes = 0
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.getpgid(int(folder.name)) == self.process.pid:
                    kilobytes += int(re.findall(r"^Pss: +(\d+)", (folder / "smaps_rollup").read_text(), re.M)[0])
        return kilobytes / 1024

    def _answers(self) -> bool:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status != 503
        except OSError:
            return False
        finally:
            connection.close()


class Memhold(System):
    """With durable commits and access checks, as always. Only the rate limit is off."""

    tenant = "bench"

    def command(self) -> tuple[list[object], dict[str, object]]:
        variables = {"MEMHOLD_DATA": self.folder, "PORT": self.port, "MEMHOLD_OPERATOR_KEY": KEY}
        if cache := os.environ.get("MEMHOLD_MODEL_DIR"):
            variables["MEMHOLD_MODEL_DIR"] = cache
        return [sys.executable, "-m", "memhold", "serve"], variables | {"MEMHOLD_RATE_LIMIT": 0}

    def connect(self) -> Connection:
        if self.token == KEY:
            operator = Client(f"http://127.0.0.1:{self.port}", KEY)
            if self.tenant not in [tenant["name"] for tenant in operator.request("GET", "/tenants")["tenants"]]:
                operator.request("POST", "/tenants", {"name": self.tenant})
            self.token = operator.request("POST", "/keys", {"tenant": self.tenant, "agent": "bench"})["token"]
        return super().connect()

    def save(self, connection: Connection, memory: dict) -> object:
        return connection.call("memory_save", **memory)[0]["id"]

    def search(self, connection: Connection, query: str) -> list:
        """Only a whole answer counts."""
        deadline = time.monotonic() + 60
        while "degraded" in (found := connection.call("memory_search", query=query)[0]):
            if time.monotonic() > deadline:
                raise RuntimeError(found["degraded"])
            time.sleep(0.02)
        return [hit["id"] for hit in found["results"]]

    def settle(self, connection: Connection) -> None:
        while connection.call("memory_status")[0]["pending_embeddings"]:
            time.sleep(0.2)


class Mnemon(System):
    def command(self) -> tuple[list[object], dict[str, object]]:
        words = [self.peers / "mnemon/bin/python", "-c", _MNEMON_LAUNCHER, self.peers / "models/minilm", "serve-remote"]
        variables = {"MNEMON_VAULT_DIR": self.folder, "PORT": self.port, "MNEMON_LOCAL_TOKEN": KEY}
        return words, variables | {"HOME": self.peers / "home/mnemon", "HF_HUB_OFFLINE": 1}

    def save(self, connection: Connection, memory: dict) -> object:
        title = memory.get("title") or " ".join(memory["content"].split()[:6])
        return int(re.findall(r"#(\d+)", connection.call("memory_save", title=title, content=memory["content"])[1])[0])

    def search(self, connection: Connection, query: str) -> list:
        return [hit["doc_id"] for hit in json.loads(connection.call("memory_search", query=query, limit=10)[1])]


class MemoryService(System):
    """mcp-memory-service in its default mode, vectors only, which is its faster one."""

    def command(self) -> tuple[list[object], dict[str, object]]:
        words = [self.peers / "mms/bin/memory", "server", "--streamable-http", "--sse-host", "127.0.0.1"]
        return [*words, "--sse-port", self.port], {
            "HOME": self.peers / "home/mms",
            "HF_HUB_OFFLINE": 1,
            "MCP_API_KEY": KEY,
            "MCP_MDNS_ENABLED": "false",
            "MCP_MEMORY_BASE_DIR": self.folder,
            "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": 0,
            "MCP_MEMORY_SQLITE_PATH": self.folder / "memory.db",
            "MCP_MEMORY_STORAGE_BACKEND": "sqlite_vec",
            "MCP_MEMORY_USE_ONNX": 1,
            "MCP_QUALITY_SYSTEM_ENABLED": "false",
        }

    def save(self, connection: Connection, memory: dict) -> object:
        arguments = {"content": memory["content"], "conversation_id": memory.get("session", "s")}
        try:
            text = connection.call("memory_store", **arguments)[1]
        except RuntimeError as error:
            if "Duplicate content" in str(error):
                return None
            raise
        return next(iter(re.findall("[0-9a-f]{64}", text)), None)

    def search(self, connection: Connection, query: str) -> list:
        text = connection.call("memory_search", query=query, limit=10, mode="semantic")[1]
        return re.findall("Hash: ([0-9a-f]{64})", text)


SYSTEMS = {"memhold": Memhold, "mnemon": Mnemon, "mcp-memory-service": MemoryService}
PEERS_HELP = "a folder that benchmarks/install-peers has filled"
