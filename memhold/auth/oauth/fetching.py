"""Fetches a small document from an address that a stranger chose, without becoming their way into the network."""

import http.client
import ipaddress
import socket
import ssl
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from memhold import __version__
from memhold.errors import Unavailable

_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
# Special-use blocks (RFC 6890) that not every Python version knows. The IPv6 ones can carry a private IPv4 address.
_SPECIAL = [ipaddress.ip_network(block) for block in ("192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16")]
# The system's resolver takes no time limit.
_resolving = ThreadPoolExecutor(4, "resolve")


class FetchFailed(Unavailable):
    """The message is a clause, and holds nothing that the other side sent. `facts` may have `http_status`."""


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    ordinary = parsed.is_global and not parsed.is_multicast and not any(parsed in block for block in _SPECIAL)
    return ordinary and (parsed.version == 4 or parsed in _GLOBAL_UNICAST)


def _resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


@dataclass(frozen=True)
class Fetcher:
    resolve: Callable[[str], Sequence[str]] = _resolve
    permits: Callable[[str], bool] = is_public
    tls: Callable[[], ssl.SSLContext] = ssl.create_default_context
    seconds: float = 5

    def get(self, url: str, most_bytes: int) -> bytes:
        """Over https, from a public address, with status 200 and no redirect."""
        deadline = time.monotonic() + self.seconds
        try:
            parts = urlsplit(url)
            if parts.scheme != "https" or not parts.hostname:
                raise FetchFailed("its address is not https")
            with self._connect(parts.hostname, parts.port or 443, deadline) as plain:
                return self._read(plain, url, most_bytes, deadline)
        except ssl.SSLCertVerificationError:
            raise FetchFailed("its host's certificate is not trusted") from None
        except (OSError, ValueError, http.client.HTTPException):
            late = time.monotonic() >= deadline
            raise FetchFailed("its host took too long" if late else "its host could not be reached") from None

    def _connect(self, host: str, port: int, deadline: float) -> socket.socket:
        """To an address that was checked, so that a second answer from DNS changes nothing."""
        lookup = _resolving.submit(self.resolve, host)
        try:
            addresses = lookup.result(self.seconds)
        finally:
            lookup.cancel()
        if not addresses or not all(map(self.permits, addresses)):
            raise FetchFailed("its host is not on the public internet")
        for tried, address in enumerate(addresses):
            share = (deadline - time.monotonic()) / min(2, len(addresses) - tried)
            with suppress(OSError):
                return socket.create_connection((address, port), max(share, 0.001))
        raise ConnectionError

    def _read(self, plain: socket.socket, url: str, most_bytes: int, deadline: float) -> bytes:
        parts = urlsplit(url)
        plain.settimeout(self.seconds)
        # A socket's own limit is for each read, which a host could stretch with a byte at a time.
        watchdog = threading.Timer(deadline - time.monotonic(), _cut, [plain])
        watchdog.start()
        connection = http.client.HTTPConnection(parts.netloc)
        try:
            connection.sock = self.tls().wrap_socket(plain.dup(), server_hostname=parts.hostname)
            headers = {"Host": parts.netloc, "Accept": "application/json", "User-Agent": f"memhold/{__version__}"}
            connection.request("GET", url.removeprefix(f"https://{parts.netloc}") or "/", headers=headers)
            with connection.getresponse() as response:
                if response.status != 200:
                    raise FetchFailed(f"its host answered HTTP {response.status}", http_status=response.status)
                body = response.read(most_bytes + 1)
        finally:
            watchdog.cancel()
            connection.close()
        if time.monotonic() >= deadline:
            raise TimeoutError
        if len(body) > most_bytes:
            raise FetchFailed(f"it is larger than {most_bytes} bytes")
        return body


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
