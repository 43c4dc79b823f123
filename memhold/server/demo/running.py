"""Runs the demo's server in this process, on loopback, in a folder that goes when it stops."""

import secrets
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn
from pydantic import SecretStr

from memhold.auth.tokens import OPERATOR_PREFIX, new_secret
from memhold.errors import CannotStart
from memhold.server import logs
from memhold.server.app import create_app
from memhold.server.demo.filling import InventedTeam
from memhold.server.runtime import Runtime
from memhold.server.settings import Settings, load_settings

_HOST = "127.0.0.1"


@dataclass(frozen=True)
class Demo:
    url: str
    team: str
    people: dict[str, str]
    password: str


@contextmanager
def demo(port: int) -> Iterator[Demo]:
    """Port 0 takes any that is free."""
    logs.configure("error")
    with _listen(port) as listener, tempfile.TemporaryDirectory(prefix="memhold-demo-") as folder:
        runtime = Runtime(_settings(Path(folder), listener.getsockname()[1]))
        server = uvicorn.Server(uvicorn.Config(create_app(runtime), log_config=None, ws="none", proxy_headers=False))
        thread = threading.Thread(target=server.run, args=([listener],), name="demo", daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise CannotStart("The demo's server did not start. The lines above say why.")
                time.sleep(0.02)
            team, password = InventedTeam(runtime.services), f"demo-{secrets.token_hex(6)}"
            team.fill(password)
            yield Demo(runtime.settings.url, team.name, team.people, password)
        finally:
            server.should_exit = True
            thread.join()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_HOST, port))
    except OSError as error:
        raise CannotStart(f"Cannot listen on port {port}: {error.strerror}. Leave --port out.") from error


def _settings(data: Path, port: int) -> Settings:
    """Of the environment, only the model: the demo must reach no real bucket, database or data folder."""
    usual = load_settings()
    key = SecretStr(new_secret(OPERATOR_PREFIX))
    return Settings.model_construct(
        data=data, host=_HOST, port=port, operator_key=key, model=usual.model, model_dir=usual.model_dir
    )
