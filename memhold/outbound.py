"""The HTTP client for addresses that someone other than the operator chose: a client, or a tenant's admin.

It reaches only public hosts over HTTPS, so that nobody can use the server as a way into its own network. The operator
can list exceptions in MEMHOLD_TRUSTED_HOSTS.
"""

import http.client
import ipaddress
import re
import socket
import ssl
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from memhold import __version__
from memhold.errors import Unavailable

LONGEST_URL = 2048

_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
# Special-use blocks (RFC 6890) that not every Python version knows. The IPv6 ones can carry a private IPv4 address.
_SPECIAL = [ipaddress.ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16")]
# No user name, backslash, space or fragment, on which URL parsers disagree.
_URL = re.compile(r"https?://([\w.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?([/?][!\"$-\[\]-~]*)?", re.ASCII | re.IGNORECASE)
_REDIRECTS = (301, 302, 303, 307, 308)


class FetchFailed(Unavailable):
    """The message is a clause, and holds nothing that the other side sent. `facts` may have `http_status`."""


class AddressRefused(FetchFailed):
    """The address is not allowed, so no connection was made. Trying again will not help."""


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class _Target(NamedTuple):
    secure: bool
    host: str
    port: int
    netloc: str
    path: str
    trusted: bool


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    ordinary = parsed.is_global and not parsed.is_multicast and not any(parsed in block for block in _SPECIAL)
    return ordinary and (parsed.version == 4 or parsed in _GLOBAL_UNICAST)


def _resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


@dataclass(frozen=True)
class GuardedClient:
    """Calls block for `seconds` at most, and raise `FetchFailed`. Make them outside any transaction.

    `trusted_hosts` are `host` or `host:port`, in lower case. These may be private, and may use plain HTTP.
    """

    trusted_hosts: tuple[str, ...] = ()
    resolve: Callable[[str], Sequence[str]] = _resolve
    permits: Callable[[str], bool] = is_public
    tls: Callable[[], ssl.SSLContext] = ssl.create_default_context
    seconds: float = 5

    def check_url(self, url: str) -> None:
        """Raises `AddressRefused` for what can be told without resolving the host."""
        self._target(url)

    def check_host(self, url: str) -> None:
        """Also resolves the host, and makes no connection. For the moment when an admin enters an address."""
        try:
            self._addresses(self._target(url), time.monotonic() + self.seconds)
        except (OSError, ValueError):
            raise FetchFailed("its host's name could not be resolved") from None

    def get(self, url: str, most_bytes: int, *, redirects: int = 0) -> bytes:
        """The body of a reply with status 200. The target of each redirect is checked like the first address."""
        deadline = time.monotonic() + self.seconds
        response = self._send("GET", url, {}, None, most_bytes, deadline)
        for _ in range(redirects):
            if response.status not in _REDIRECTS:
                break
            try:
                url = urljoin(url, response.headers.get("location", ""))
            except ValueError:
                raise AddressRefused("its host redirects to a malformed address") from None
            response = self._send("GET", url, {}, None, most_bytes, deadline)
        if response.status != 200:
            raise FetchFailed(f"its host answered HTTP {response.status}", http_status=response.status)
        return response.body

    def request(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None = None, *, most_bytes: int
    ) -> Response:
        """Returns a reply of any status. Follows no redirect, which would pass the headers and body to another host.

        With `most_bytes=0` the reply's body is not read.
        """
        return self._send(method, url, headers, body, most_bytes, time.monotonic() + self.seconds)

    def _send(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, most_bytes: int, deadline: float
    ) -> Response:
        target = self._target(url)
        usual = {"Host": target.netloc, "Accept": "application/json", "User-Agent": f"memhold/{__version__}"}
        try:
            with self._connect(target, deadline) as plain:
                response = self._exchange(plain, target, method, usual | dict(headers), body, most_bytes, deadline)
        except ssl.SSLCertVerificationError:
            raise FetchFailed("its host's certificate is not trusted") from None
        except (OSError, ValueError, http.client.HTTPException):
            late = time.monotonic() >= deadline
            raise FetchFailed("its host took too long" if late else "its host could not be reached") from None
        if len(response.body) > most_bytes:
            raise FetchFailed(f"it is larger than {most_bytes} bytes", http_status=response.status)
        return response

    def _target(self, url: str) -> _Target:
        try:
            if len(url) > LONGEST_URL or not _URL.fullmatch(url):
                raise ValueError
            parts = urlsplit(url)
            secure = parts.scheme == "https"
            port = parts.port or (443 if secure else 80)
        except ValueError:
            raise AddressRefused("its address is not a plain https URL") from None
        host = parts.hostname or ""
        spelled = f"[{host}]" if ":" in host else host
        trusted = spelled in self.trusted_hosts or f"{spelled}:{port}" in self.trusted_hosts
        if not secure and not trusted:
            raise AddressRefused("its address is not https")
        path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        return _Target(secure, host, port, parts.netloc, path, trusted)

    def _addresses(self, target: _Target, deadline: float) -> Sequence[str]:
        # The system's resolver takes no time limit. In a shared pool, names that hang would hold up everyone else's.
        resolving = ThreadPoolExecutor(1, "resolve")
        try:
            addresses = resolving.submit(self.resolve, target.host).result(max(deadline - time.monotonic(), 0))
        finally:
            resolving.shutdown(wait=False)
        if not addresses or not (target.trusted or all(map(self.permits, addresses))):
            raise AddressRefused("its host is not on the public internet")
        return addresses

    def _connect(self, target: _Target, deadline: float) -> socket.socket:
        """To an address that was checked, so that a second answer from DNS changes nothing."""
        addresses = self._addresses(target, deadline)
        for tried, address in enumerate(addresses):
            share = (deadline - time.monotonic()) / min(2, len(addresses) - tried)
            with suppress(OSError):
                return socket.create_connection((address, target.port), max(share, 0.001))
        raise ConnectionError

    def _exchange(
        self,
        plain: socket.socket,
        target: _Target,
        method: str,
        headers: dict[str, str],
        body: bytes | None,
        most_bytes: int,
        deadline: float,
    ) -> Response:
        plain.settimeout(self.seconds)
        # A socket's own limit is for each read, which a host could stretch with a byte at a time.
        watchdog = threading.Timer(deadline - time.monotonic(), _cut, [plain])
        connection = http.client.HTTPConnection(target.host, target.port)
        watchdog.start()
        try:
            connection.sock = plain.dup()
            if target.secure:
                connection.sock = self.tls().wrap_socket(connection.sock, server_hostname=target.host)
            connection.request(method, target.path, body, headers)
            with connection.getresponse() as reply:
                response = Response(reply.status, reply.headers, reply.read(most_bytes + 1) if most_bytes else b"")
        finally:
            watchdog.cancel()
            connection.close()
        if time.monotonic() >= deadline:
            raise TimeoutError
        return response


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
