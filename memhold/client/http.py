"""A client for the server's HTTP API. Hooks import it on every prompt, so it imports nothing heavy until it sends."""

import json
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

from memhold import __version__
from memhold.client.transports import Incoming, Request, Transport, proxy_for, through_httpx
from memhold.errors import Invalid, MemholdError, Unavailable
from memhold.local_files import LOOPBACK_HOSTS

API = "/api/v1"


class Unreachable(Unavailable):
    code = "unreachable"


class Refused(MemholdError):
    """The server's own error, with its `status` and `code`."""

    def __init__(self, status: int, body: dict[str, Any]) -> None:
        super().__init__(str(body.pop("message")))
        self.status, self.code, self.facts = status, str(body.pop("error", "error")), body


class _Reply(dict[str, Any]):
    """A field that is lacking means another program at the URL, or another version, and is reported as that."""

    def __init__(self, url: str, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        self._url = url

    def __missing__(self, name: str) -> Any:
        raise Unreachable(f"{self._url} answered without `{name}`. Check the URL, and the server's version.")


class Response(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes

    def json(self) -> Any:
        """None if the body is not JSON."""
        try:
            return json.loads(self.body)
        except ValueError:
            return None

    def fields(self) -> dict[str, Any]:
        """Empty if the body is not a JSON object."""
        return reply if isinstance(reply := self.json(), dict) else {}

    def reason(self) -> str:
        """A refusal's cause, in OAuth's form or the API's."""
        reply = self.fields()
        return str(reply.get("error_description") or reply.get("message") or f"it answered HTTP {self.status}.")


class Answer(NamedTuple):
    """A tool's result, and the same as text."""

    result: dict[str, Any]
    text: str


def base_url(url: str) -> str:
    """The server's URL without `/mcp` or a final slash."""
    try:
        parts = urlsplit(url.strip())
        # A request line carries neither a password nor a path outside ASCII. A bad host name raises as it is encoded.
        plain = not {" ", "@"} & set(parts.netloc) and all("!" <= character <= "~" for character in parts.path)
        if parts.scheme in ("http", "https") and _is_host(parts.hostname or "") and parts.port != 0 and plain:
            return f"{parts.scheme}://{parts.netloc}{parts.path.rstrip('/').removesuffix('/mcp')}"
    except ValueError:
        pass
    raise Invalid("The server's URL should look like https://memory.example.com. Check --url or MEMHOLD_URL.")


def _is_host(name: str) -> bool:
    labels = (name if name.isascii() else name.encode("idna").decode()).removesuffix(".").split(".")
    return name.isprintable() and all(0 < len(label) < 64 for label in labels)


class Client:
    """Follows no redirect, so a token goes only to the URL that it was given for."""

    def __init__(
        self, url: str, token: str | None = None, timeout: float = 60, transport: Transport = through_httpx
    ) -> None:
        if token and not (token.isascii() and token.isprintable()):
            raise Invalid("The token holds characters that no key has. Check --token or MEMHOLD_TOKEN.")
        self.url = base_url(url)
        self.token = token
        self.timeout = timeout
        self._transport = transport

    def tool(self, name: str, /, **arguments: Any) -> Answer:
        reply = self.request("POST", f"/tools/{name}", arguments)
        return Answer(reply["result"], reply["text"])

    def request(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """`path` is below /api/v1. Arguments that are None are left out."""
        response = self.send(method, *self._encode(method, path, body or {}))
        reply = response.json()
        if response.status != 200 or not isinstance(reply, dict):
            raise self.refusal(response)
        return _Reply(self.url, reply)

    def stream(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> Iterator[dict[str, Any]]:
        """For a route that answers in JSON Lines. A reply that is cut short is an error."""
        try:
            with self._open(method, *self._encode(method, path, body or {}), {}) as incoming:
                if incoming.status != 200:
                    raise self.refusal(_whole(incoming))
                pending: list[bytes] = []
                for chunk in incoming.chunks:
                    *ends, rest = chunk.split(b"\n")
                    for end in ends:
                        line, pending = Response(incoming.status, {}, b"".join([*pending, end])), []
                        if not (event := line.fields()):
                            raise self.refusal(line)
                        yield _Reply(self.url, event)
                    pending.append(rest)
        except OSError as error:
            raise self._unreachable(error) from error

    def send(
        self, method: str, path: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
    ) -> Response:
        """Any request, to a path below the server's URL. Raises only `Unreachable`."""
        try:
            with self._open(method, path, body, headers or {}) as incoming:
                return _whole(incoming)
        except OSError as error:
            raise self._unreachable(error) from error

    def _open(
        self, method: str, path: str, body: bytes | None, headers: Mapping[str, str]
    ) -> AbstractContextManager[Incoming]:
        usual = {"User-Agent": f"memhold/{__version__}", "Content-Type": "application/json"}
        if self.token:
            usual["Authorization"] = f"Bearer {self.token}"
        return self._transport(Request(method, self.url + path, body, usual | dict(headers), self.timeout))

    @staticmethod
    def _encode(method: str, path: str, arguments: Mapping[str, Any]) -> tuple[str, bytes | None]:
        given = {name: value for name, value in arguments.items() if value is not None}
        if method not in ("GET", "DELETE"):
            return API + path, json.dumps(given).encode()
        return API + path + (f"?{urlencode(given, doseq=True, errors='replace')}" if given else ""), None

    def refusal(self, response: Response) -> MemholdError:
        reply, answered = response.fields(), f"{self.url} answered HTTP {response.status}"
        if response.status == 404 and reply.get("error") == Invalid.code:  # no such route, as opposed to no such thing
            reply["message"] = f"{self.url} has no such route. Check the URL's path, and the server's version."
        elif "message" in reply and "error" not in reply:
            reply["message"] = f"{answered} ({reply['message']}), not as memhold does. Check the URL."
        if "message" in reply:
            return Refused(response.status, reply)
        if response.status == 413:
            return Refused(413, {"error": "too_large", "message": "The request is over the server's limit of 4 MB."})
        if response.status in (502, 503, 504):
            return Unreachable(f"{answered}: the server behind its proxy is down or starting. Try again shortly.")
        moved = f", pointing to {response.headers['location']}" if "location" in response.headers else ""
        return Unreachable(f"{answered}{moved}, not as memhold does. Check the URL.")

    def _unreachable(self, error: OSError) -> Unreachable:
        cause = error.strerror or str(error) or type(error).__name__
        if _is_proxied(self.url):
            advice = "Check the URL and the proxy: see HTTPS_PROXY and NO_PROXY."
        elif not isinstance(error, ConnectionRefusedError):
            advice = "Check the URL, the network and the server."
        elif urlsplit(self.url).hostname in LOOPBACK_HOSTS:
            advice = "Start it with `memhold serve`, or set MEMHOLD_URL."
        else:
            advice = "Check the URL, and that the server is running."
        return Unreachable(f"Cannot reach {self.url}: {cause.rstrip('.')}. {advice}")


def _is_proxied(url: str) -> bool:
    try:
        return proxy_for(url) is not None
    except OSError:  # a proxy of a kind that cannot be used
        return True


def _whole(incoming: Incoming) -> Response:
    headers = {name.lower(): value for name, value in incoming.headers}
    return Response(incoming.status, headers, b"".join(incoming.chunks))
