"""The client's configuration. No other client module reads the environment.

The server and its token come from flags, then the environment, then the saved login, then the local server's files.
"""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from memhold import local_files
from memhold.client import saved_login
from memhold.client.http import Client, base_url
from memhold.client.saved_login import Login, LoginClient
from memhold.client.transports import Transport, through_httpx
from memhold.errors import Invalid, Unauthenticated

CI_IDENTITY = "this job's identity token"


class Target(NamedTuple):
    """`source` says where the token came from; `file` is the file that holds it, if one does."""

    url: str
    token: str | None
    source: str
    file: Path | None = None
    login: Login | None = None

    @property
    def account(self) -> str | None:
        """Stays the same for one agent on one server, though a login's token changes."""
        return self.login.account if self.login else self.token

    def client(self, timeout: float, transport: Transport = through_httpx) -> Client:
        if self.login:
            return LoginClient(logins_file(), self.login, timeout, transport)
        return Client(self.url, self.token, timeout, transport)


def environment() -> Mapping[str, str]:
    """For the variables of other programs, such as those that move an editor's settings."""
    return os.environ


def url_variable() -> str | None:
    return os.environ.get("MEMHOLD_URL") or None


def token_variable() -> str | None:
    return os.environ.get("MEMHOLD_TOKEN", "").strip() or None


def hook_timeout() -> float | None:
    with suppress(ValueError):
        if 0 < (seconds := float(os.environ.get("MEMHOLD_HOOK_TIMEOUT", ""))) < 3600:
            return seconds
    return None


def has_desktop() -> bool:
    graphical = sys.platform in ("darwin", "win32") or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(graphical) and "SSH_CONNECTION" not in os.environ


# These two are worked out here because importing platformdirs would take a tenth of a hook's time.


def state_folder() -> Path:
    if sys.platform == "win32":
        return _folder("LOCALAPPDATA", "AppData/Local") / "memhold-client"
    return _folder("XDG_STATE_HOME", ".local/state") / "memhold"


def logins_file() -> Path:
    base = _folder("APPDATA", "AppData/Roaming") if sys.platform == "win32" else _folder("XDG_CONFIG_HOME", ".config")
    return base / "memhold" / "logins.json"


def data_folder() -> Path:
    folder = os.environ.get("MEMHOLD_DATA")
    return Path(os.path.expanduser(folder)) if folder else local_files.default_data_folder()


def local_url() -> str:
    if recorded := _read(data_folder() / local_files.SERVER_URL):
        return recorded
    port = os.environ.get("PORT", "").strip()
    # Other programs use PORT too, in their own ways. No local server can have started on such a value.
    usable = port.isascii() and port.isdigit() and len(port) <= 5 and 0 < int(port) < 65536
    return f"http://127.0.0.1:{port if usable else local_files.DEFAULT_PORT}"


def find_url(url: str | None = None) -> str:
    given = url or url_variable()
    return base_url(given) if given else next(reversed(saved_login.every(logins_file())), None) or local_url()


def login_for(url: str) -> Login | None:
    logins = saved_login.every(logins_file()).values()
    return next((login for login in reversed(logins) if _same_server(url, login.url)), None)


def find_target(url: str | None = None, token: str | None = None, *, as_operator: bool = False) -> Target:
    """`as_operator` prefers the local operator key to the owner's, for commands that manage."""
    url = find_url(url)
    if given := (token or token_variable() or "").strip():
        return Target(url, given, "--token" if token else "MEMHOLD_TOKEN")
    if os.environ.get("MEMHOLD_AUDIENCE") or os.environ.get("MEMHOLD_ID_TOKEN"):
        from memhold.client import ci_identity  # kept out of a hook's start time

        return Target(url, ci_identity.access_token(url, os.environ, state_folder()), CI_IDENTITY)
    if login := login_for(url):
        login = saved_login.fresh(logins_file(), login)
        return Target(login.url, login.access_token, f"your login as {login.user}", logins_file(), login)
    # The local keys go to the local server and nowhere else.
    if not _same_server(url, local_url()):
        return Target(url, None, "nowhere")
    return _local_key(url, as_operator)


def connect(
    url: str | None = None,
    token: str | None = None,
    *,
    as_operator: bool = False,
    timeout: float = 60,
    transport: Transport = through_httpx,
) -> Client:
    target = find_target(url, token, as_operator=as_operator)
    if target.token is None:
        raise Unauthenticated(
            f"No credential for {target.url}. Run `memhold login URL`, set MEMHOLD_TOKEN, "
            "or start a local server with `memhold serve`."
        )
    return target.client(timeout, transport)


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home)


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
