"""Finds the server and a token: flags, then the environment, then the saved login, then the local server's files."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from memhold import local_files
from memhold.client.http import Client, base_url
from memhold.errors import Invalid, Unauthenticated


class Target(NamedTuple):
    """`source` says where the token came from; `file` is the file that holds it, if one does."""

    url: str
    token: str | None
    source: str
    file: Path | None = None


def data_folder() -> Path:
    folder = os.environ.get("MEMHOLD_DATA")
    return Path(folder).expanduser() if folder else local_files.default_data_folder()


def local_url() -> str:
    recorded = _read(data_folder() / local_files.SERVER_URL)
    return recorded or f"http://127.0.0.1:{os.environ.get('PORT') or local_files.DEFAULT_PORT}"


def find_target(url: str | None = None, token: str | None = None, *, as_operator: bool = False) -> Target:
    """`as_operator` prefers the local operator key to the owner's, for commands that manage."""
    url = url or os.environ.get("MEMHOLD_URL")
    url = base_url(url) if url else None
    if given := (token or os.environ.get("MEMHOLD_TOKEN") or "").strip():
        return Target(url or local_url(), given, "--token" if token else "MEMHOLD_TOKEN")
    # The local keys go to the local server and nowhere else.
    if url and not _same_server(url, local_url()):
        return Target(url, None, "nowhere")
    return _local_key(url or local_url(), as_operator)


def connect(
    url: str | None = None, token: str | None = None, *, as_operator: bool = False, timeout: float = 60
) -> Client:
    target = find_target(url, token, as_operator=as_operator)
    if target.token is None:
        raise Unauthenticated(
            f"No credential for {target.url}. Run `memhold login URL`, set MEMHOLD_TOKEN, "
            "or start a local server with `memhold serve`."
        )
    return Client(target.url, target.token, timeout)


def _local_key(url: str, as_operator: bool) -> Target:
    if as_operator and (key := os.environ.get("MEMHOLD_OPERATOR_KEY")):
        return Target(url, key.strip(), "MEMHOLD_OPERATOR_KEY")
    path = data_folder() / (local_files.OPERATOR_KEY if as_operator else local_files.OWNER_KEY)
    key = _read(path)
    return Target(url, key, str(path), path) if key else Target(url, None, "nowhere")


def _same_server(first: str, second: str) -> bool:
    one, other = urlsplit(first), urlsplit(second)
    loopback = one.hostname in local_files.LOOPBACK_HOSTS and other.hostname in local_files.LOOPBACK_HOSTS
    return first == second or (loopback and one.port == other.port)


def _read(path: Path) -> str | None:
    try:
        return local_files.read(path)
    except (OSError, UnicodeDecodeError) as error:
        raise Invalid(f"Cannot read {path}: {error}. Set MEMHOLD_URL and MEMHOLD_TOKEN instead.") from error
