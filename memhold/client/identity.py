"""Whom a hook or the bridge acts as: the agent that `memhold setup` made for an editor, or the usual credential."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, TypeVar

from memhold import local_files
from memhold.client import config
from memhold.client.http import Client, Unreachable
from memhold.client.private_files import read_record, write_record
from memhold.client.project import Project, find_project
from memhold.client.project_names import Repository, ask_server, confirmed
from memhold.client.transports import Transport, through_httpx
from memhold.errors import Invalid, Unauthenticated

T = TypeVar("T")


class Identity(NamedTuple):
    url: str
    token: str
    folder: Path
    """Its spool and its conversations."""
    local_data: Path | None = None
    """The data folder, if the server is this machine's own and may be started on demand."""
    tenant: str | None = None
    agent: str | None = None
    key_id: str | None = None
    """Set only for a key that `memhold setup` made, and may therefore revoke."""
    renewed: bool = False
    """True if the token is looked up for each request, since a login's changes while the bridge runs."""

    def client(self, timeout: float, transport: Transport = through_httpx) -> Client:
        # The local server may have moved to another port since set-up.
        moved = local_files.read(self.local_data / local_files.SERVER_URL) if self.local_data else None
        url = moved or self.url
        if self.renewed:
            return config.find_target(url).client(timeout, transport)
        return Client(url, self.token, timeout, transport)

    def reach(self, call: Callable[[Client], T], timeout: float, transport: Transport = through_httpx) -> T:
        """Starts the local server if it is not running. A refused connection carried nothing, so nothing runs twice."""
        deadline = time.monotonic() + timeout
        try:
            return call(self.client(timeout, transport))
        except Unreachable as error:
            if self.local_data is None or not isinstance(error.__cause__, ConnectionRefusedError):
                raise
        from memhold.client.local_server import ensure_running

        ensure_running(self.local_data, timeout)
        return call(self.client(max(0.05, deadline - time.monotonic()), transport))

    def project(self, folder: Path, timeout: float, transport: Transport = through_httpx) -> Project | None:
        """The project of a folder's checkout, under the name that the server has for its repository."""
        deadline = time.monotonic() + timeout

        def ask(repository: Repository) -> str:
            seconds_left = max(0.05, deadline - time.monotonic())
            return self.reach(lambda client: ask_server(client, repository), seconds_left, transport)

        project = find_project(folder)
        return confirmed(project, self.folder, ask, git_seconds=timeout / 2) if project else None


def identity_file(editor: str) -> Path:
    return config.state_folder().absolute() / "editors" / f"{editor}.json"


def agent_folder(*owner: str) -> Path:
    name = hashlib.sha256("\0".join(owner).encode(errors="replace")).hexdigest()[:24]
    return config.state_folder().absolute() / "agents" / name


def find_identity(file: Path | None, url: str | None = None, token: str | None = None) -> Identity:
    if file:
        if identity := read_identity(file):
            return identity
        raise Unauthenticated(f"{file} is missing. Run `memhold setup {file.stem}` again.")
    target = config.find_target(url, token)
    if target.token is None:
        raise Unauthenticated(f"No credential for {target.url}. Run `memhold login URL`, or set MEMHOLD_TOKEN.")
    return Identity(target.url, target.token, agent_folder(str(target.account)), renewed=target.file is not None)


def read_identity(file: Path) -> Identity | None:
    fields = read_record(file)
    if fields is None:
        return None
    try:
        data = fields["local_data"]
        fields.update(folder=Path(fields["folder"]), local_data=Path(data) if data else None)
        return Identity(**fields)
    except (KeyError, TypeError):
        raise Invalid(f"{file} is damaged. Delete it.") from None


def write_identity(file: Path, identity: Identity) -> None:
    write_record(file, {name: value and str(value) for name, value in identity._asdict().items()})
