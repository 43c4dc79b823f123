"""The two ways to send one HTTP request: httpx2, and urllib for hooks, which importing httpx2 would slow by half.

Neither follows a redirect or keeps a cookie, and both raise `OSError` for whatever goes wrong on the way.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

from memhold.local_files import LOOPBACK_HOSTS

_CHUNK_BYTES = 65536
_DOT_SEGMENT = re.compile(r"(?<=/)\.\.?(?=[/?]|$)")


class Request(NamedTuple):
    method: str
    url: str
    body: bytes | None
    headers: Mapping[str, str]
    timeout: float


class Incoming(NamedTuple):
    """A response whose body has yet to be read. `chunks` raises if the body is cut short."""

    status: int
    headers: list[tuple[str, str]]
    chunks: Iterator[bytes]


Transport = Callable[[Request], AbstractContextManager[Incoming]]


def proxy_for(url: str) -> str | None:
    """The proxy that `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, or else the system's settings, name for a URL."""
    from urllib.request import getproxies, proxy_bypass

    parts = urlsplit(url)
    # A proxy elsewhere cannot reach this machine's own server, and must not be sent its key.
    proxy = None if parts.hostname in LOOPBACK_HOSTS else getproxies().get(parts.scheme)
    if not proxy or proxy_bypass(parts.netloc):
        return None
    if "://" in proxy and not proxy.startswith(("http://", "https://")):
        raise OSError(f"{parts.scheme.upper()}_PROXY must name an HTTP proxy, or NO_PROXY must list this host")
    return proxy if "://" in proxy else f"http://{proxy}"


@contextmanager
def through_httpx(request: Request) -> Iterator[Incoming]:
    import httpx2

    # httpx2 would resolve a name such as `..` in the path, and so call another route.
    url = _DOT_SEGMENT.sub(lambda dots: "%2E" * len(dots[0]), request.url)
    try:
        outgoing = httpx2.Request(
            request.method,
            url,
            content=request.body,
            headers=httpx2.Headers(request.headers, encoding="latin-1"),
            extensions={"timeout": httpx2.Timeout(request.timeout).as_dict()},
        )
        # Loading the trusted certificates takes longer than a whole request to a local server.
        with httpx2.HTTPTransport(verify=outgoing.url.scheme == "https", proxy=proxy_for(url)) as transport:
            response = transport.handle_request(outgoing)
            yield Incoming(response.status_code, response.headers.multi_items(), response.iter_raw())
    except (httpx2.TransportError, httpx2.InvalidURL) as error:
        raise _system_error(error) from None


@contextmanager
def through_urllib(request: Request) -> Iterator[Incoming]:
    import http.client
    import urllib.request

    opener = urllib.request.OpenerDirector()
    if proxy := proxy_for(request.url):
        opener.add_handler(urllib.request.ProxyHandler({urlsplit(request.url).scheme: proxy}))
    opener.add_handler(urllib.request.HTTPHandler())
    if "https://" in (request.url[:8], (proxy or "")[:8]):
        opener.add_handler(urllib.request.HTTPSHandler())
    outgoing = urllib.request.Request(request.url, request.body, dict(request.headers), method=request.method)
    try:
        with opener.open(outgoing, timeout=request.timeout) as response:
            yield Incoming(response.status, response.getheaders(), iter(lambda: response.read(_CHUNK_BYTES), b""))
    except (urllib.error.URLError, http.client.HTTPException) as error:
        raise _system_error(error) from None


def _system_error(error: Exception) -> OSError:
    """The system's own error under a library's, such as `ConnectionRefusedError`, on which callers act."""
    cause: BaseException | None = error.__cause__ or error.__context__
    while cause and not isinstance(cause, OSError):
        cause = cause.__cause__ or cause.__context__
    return cause if isinstance(cause, OSError) else OSError(str(error) or type(error).__name__)
