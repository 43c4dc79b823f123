"""A client for any server that has OpenAI's `POST /v1/embeddings`.

Its errors hold nothing that the server sent, since a reply may repeat the key or a memory's text.
"""

import json
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader, NewConnectionError, ProtocolError, SSLError

from memhold import __version__
from memhold.engine.models.options import EndpointOptions
from memhold.engine.models.runner import Floats
from memhold.errors import Unavailable

log = logging.getLogger(__name__)

_BATCH = 32
_MOST_DIMENSIONS = 8192
_REPLY_BYTES_PER_TEXT = 40 * _MOST_DIMENSIONS
# Nobody waits for a background request, and the server may first have to load its model.
_BACKGROUND_TIMEOUTS = 12
_RETRY_SECONDS = 0.2
_SHORTEST_TEXT = 64
_TEST_TEXT = "The train to the coast leaves at seven."
# How servers refuse too many texts, or one that is too long. llama.cpp uses 500.
_REFUSALS = (400, 413, 422, 500)
_PASSING_FAULTS = (429, 502, 503, 504)
_ADVICE = {
    **dict.fromkeys((401, 403), "check MEMHOLD_EMBEDDING_KEY"),
    **dict.fromkeys((301, 302, 307, 308, 405), "check MEMHOLD_EMBEDDING_URL"),
    **dict.fromkeys((400, 422), "check MEMHOLD_MODEL and MEMHOLD_EMBEDDING_DIMENSIONS"),
    404: "check MEMHOLD_EMBEDDING_URL and MEMHOLD_MODEL",
    429: "its rate limit or quota is used up",
}


class EndpointFault(Unavailable):
    """`retry_after` is the pause that the server asked for, in seconds."""

    def __init__(self, problem: str, http_status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(f"the embeddings endpoint {problem}")
        self.http_status = http_status
        self.retry_after = retry_after


class _TimedOut(EndpointFault):
    pass


class _Disconnected(EndpointFault):
    pass


def embeddings_url(given: str) -> str:
    """From a server's address, the base URL of its API, or the whole URL."""
    parts = urlsplit(given)
    path = parts.path.rstrip("/") or "/v1"
    return parts._replace(path=path if path.endswith("/embeddings") else f"{path}/embeddings").geturl()


class Endpoint:
    """Safe to share between threads. It follows no redirect, which would pass the text on to another host."""

    def __init__(self, name: str, options: EndpointOptions) -> None:
        self._url = embeddings_url(options.url)
        self._timeout = options.timeout
        self._fields = {"model": name, "encoding_format": "float"} | (
            {"dimensions": options.dimensions} if options.dimensions else {}
        )
        headers = {"Content-Type": "application/json", "User-Agent": f"memhold/{__version__}"}
        if options.key:
            headers["Authorization"] = f"Bearer {options.key}"
        self._pool = urllib3.PoolManager(headers=headers, maxsize=8, retries=False)
        self._batch = _BATCH
        self.dimensions = 0  # none until the first reply

    def vectors(self, texts: Sequence[str], *, background: bool) -> list[Floats]:
        """A text that the server refuses is shortened. If that does not help, its vector is all zeros."""
        found: list[Floats] = []
        deadline = None if background else time.monotonic() + self._timeout
        while rest := texts[len(found) : len(found) + self._batch]:
            found += self._split_until_taken(rest, deadline)
        return found

    def _split_until_taken(self, texts: Sequence[str], deadline: float | None) -> list[Floats]:
        try:
            return self._request(texts, deadline)
        except EndpointFault as fault:
            if isinstance(fault, _TimedOut) and deadline is None:
                self._batch = max(1, len(texts) // 2)
            if fault.http_status not in _REFUSALS:
                raise
        self._request([_TEST_TEXT], deadline)  # raises if the fault is the server's, and not these texts'
        if half := len(texts) // 2:
            return self._split_until_taken(texts[:half], deadline) + self._split_until_taken(texts[half:], deadline)
        if len(texts[0]) > _SHORTEST_TEXT:
            return self._split_until_taken([texts[0][: len(texts[0]) // 2]], deadline)
        log.warning("The embeddings endpoint refuses one text, which is matched by keyword only.")
        return [np.zeros(self.dimensions, np.float32)]

    def _request(self, texts: Sequence[str], deadline: float | None) -> list[Floats]:
        """Tries once more after a fault that often passes at once, such as a kept connection that was closed."""
        deadline = deadline or time.monotonic() + _BACKGROUND_TIMEOUTS * self._timeout
        try:
            return self._parse(self._post(texts, deadline), len(texts))
        except EndpointFault as fault:
            pause = max(fault.retry_after, _RETRY_SECONDS)
            passing = isinstance(fault, _Disconnected) or fault.http_status in _PASSING_FAULTS
            if not passing or pause > min(self._timeout, deadline - time.monotonic()) / 2:
                raise
        time.sleep(pause)
        return self._parse(self._post(texts, deadline), len(texts))

    def _post(self, texts: Sequence[str], deadline: float) -> bytes:
        body = json.dumps({**self._fields, "input": [text if text.strip() else "." for text in texts]})
        timeout = urllib3.Timeout(total=max(deadline - time.monotonic(), 0.001))
        try:
            reply = self._pool.request(
                "POST", self._url, body=body.encode(), timeout=timeout, redirect=False, preload_content=False
            )
            try:
                return _body_of(reply, deadline, len(texts) * _REPLY_BYTES_PER_TEXT)
            except BaseException:
                reply.close()
                raise
            finally:
                reply.release_conn()
        except NewConnectionError:  # a subclass of urllib3's TimeoutError
            raise EndpointFault("cannot be reached") from None
        except (TimeoutError, urllib3.exceptions.TimeoutError):
            raise _TimedOut("took too long to answer") from None
        except SSLError:
            raise EndpointFault("has no trusted certificate, or does not use HTTPS") from None
        except ProtocolError:
            raise _Disconnected("closed the connection") from None
        except HTTPError:
            raise EndpointFault("cannot be reached") from None

    def _parse(self, body: bytes, count: int) -> list[Floats]:
        try:
            items = sorted(json.loads(body)["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], np.float32)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise EndpointFault("does not answer in OpenAI's format: check MEMHOLD_EMBEDDING_URL") from None
        if vectors.ndim != 2 or len(vectors) != count or not vectors.size or not np.isfinite(vectors).all():
            raise EndpointFault("did not answer with one vector of numbers for each text")
        self.dimensions = self.dimensions or vectors.shape[1]
        if vectors.shape[1] != self.dimensions:
            raise another_model()
        return list(vectors)


def another_model() -> EndpointFault:
    return EndpointFault("now serves another model: put that one's name in MEMHOLD_MODEL, and restart")


def _body_of(reply: urllib3.BaseHTTPResponse, deadline: float, most_bytes: int) -> bytes:
    if reply.status != 200:
        pause = 0.0
        with suppress(InvalidHeader):
            pause = urllib3.Retry().get_retry_after(reply) or 0
        advice = f": {_ADVICE[reply.status]}" if reply.status in _ADVICE else ""
        raise EndpointFault(f"answered HTTP {reply.status}{advice}", reply.status, pause)
    body = bytearray()
    # A socket's own timeout is for each read, so a slow reply could go on for ever.
    while part := reply.read1(1 << 16):
        body += part
        if time.monotonic() > deadline:
            raise TimeoutError
        if len(body) > most_bytes:
            raise EndpointFault(f"sent too long a reply: vectors may have up to {_MOST_DIMENSIONS} dimensions")
    return bytes(body)
