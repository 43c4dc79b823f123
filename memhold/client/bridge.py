"""Carries MCP messages between a client's standard streams and the server's `/mcp`.

It reads no more of a message than it must, so it serves every protocol version that the server does. On the way it
tells searches, primers and claims which project the client has open.
"""

import base64
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit
from urllib.request import url2pathname

from memhold import __version__
from memhold.client.checkout import checkout_root
from memhold.client.hooks import tool_traffic
from memhold.client.http import Response, Unreachable
from memhold.client.identity import Identity
from memhold.client.project import Project
from memhold.errors import MemholdError, Unavailable

Message = dict[str, Any]

PARSE_ERROR, INVALID_REQUEST, SERVER_ERROR = -32700, -32600, -32000
CALL_SECONDS = 120
# A client gives up on a server whose first answer is an error, so a remote one gets this long to wake.
WAKE_SECONDS = 20.0
_PROJECT_SECONDS = 10
_CALLS_AT_ONCE = 8
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_ROOTS_ID = "memhold-roots"
# The parameter that the `Mcp-Name` header repeats, by method.
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_PROJECT_ARGUMENT = {"memory_search": "favour", "memory_context": "namespace", "team_board": "namespace"}


class Bridge:
    def __init__(self, identity: Identity, folder: Path, output: BinaryIO, wake_seconds: float = WAKE_SECONDS) -> None:
        self._identity = identity
        self._folder = folder
        self._client_name = ""
        self._output = output
        self._wake_seconds = wake_seconds
        self._writing = threading.Lock()
        self._version: str | None = None
        self._has_roots = False

    def serve(self, lines: BinaryIO) -> None:
        """Until the input ends and every call has been answered."""
        with ThreadPoolExecutor(_CALLS_AT_ONCE) as pool:
            for line in filter(bytes.strip, lines):
                try:
                    message = json.loads(line)
                except (ValueError, RecursionError):
                    self._write(_error(None, PARSE_ERROR, "Each line must be one JSON-RPC message in UTF-8."))
                    continue
                if not isinstance(message, dict) or not isinstance(message.get("params") or {}, dict):
                    self._write(_error(None, INVALID_REQUEST, "A message and its params must be JSON objects."))
                elif "method" not in message or "id" not in message:
                    self._note(message)
                elif message["method"] == "initialize":
                    self._answer(message)  # what follows depends on the version that it settles
                else:
                    pool.submit(self._answer, message)

    def _note(self, message: Message) -> None:
        """Notifications and the client's replies stop here, since a stateless server has no use for them."""
        if message.get("method") in ("notifications/initialized", "notifications/roots/list_changed"):
            # Many editors start their servers in the home folder, and name the workspace only when asked.
            if self._has_roots:
                self._write({"jsonrpc": "2.0", "id": _ROOTS_ID, "method": "roots/list"})
        elif message.get("id") == _ROOTS_ID:
            roots = _dig(message, "result", "roots")
            uris = [str(_dig(root, "uri")) for root in roots] if isinstance(roots, list) else []
            folders = [Path(url2pathname(urlsplit(uri).path)) for uri in uris if uri.startswith("file:///")]
            if folders:
                self._folder = next(filter(checkout_root, folders), folders[0])

    def _answer(self, request: Message) -> None:
        try:
            reply = self._reply(request)
            if text := _memories_in(request, reply):
                saved = bool(_dig(request, "params", "arguments", "content"))
                tool_traffic.note(self._identity.folder, text, saved=saved)
        except Exception as error:  # the edge: a request without an answer would hang the client
            reply = _failure(request, error.message if isinstance(error, MemholdError) else f"Bridge fault: {error!r}")
        self._write(reply)

    def _reply(self, request: Message) -> Message:
        if in_project := self._in_project(request):
            reply = self._forward(in_project)
            # The caller did not ask for the project, so lacking rights to it must not fail the call.
            # A claim that lost to another must not be tried again in `shared`, where it would win.
            lost = _dig(reply, "result", "structuredContent", "error") == "conflict"
            if lost or not _dig(reply, "result", "isError"):
                return reply
        reply = self._forward(request)
        result = reply.get("result")
        if request["method"] == "initialize" and isinstance(result, dict):
            self._version = result.get("protocolVersion")
            self._client_name = _dig(request, "params", "clientInfo", "name")
            self._has_roots = _dig(request, "params", "capabilities", "roots") is not None
        if request["method"] in ("initialize", "server/discover") and isinstance(result, dict):
            self._add_hint(result)
        return reply

    def _project(self) -> Project | None:
        return self._identity.project(self._folder, _PROJECT_SECONDS)

    def _add_hint(self, result: Message) -> None:
        if project := self._project():
            hint = f"To share a memory about this checkout with the team, save it in {project.namespace}."
            result["instructions"] = f"{result.get('instructions', '')} {hint}".strip()

    def _in_project(self, request: Message) -> Message | None:
        params = request.get("params") or {}
        name = _PROJECT_ARGUMENT.get(str(params.get("name"))) if request["method"] == "tools/call" else None
        arguments = params.get("arguments") or {}
        if not name or not isinstance(arguments, dict) or arguments.get(name):
            return None
        if params["name"] == "team_board" and str(arguments.get("action")).strip().lower() != "claim":
            return None
        if not (project := self._project()):
            return None
        return request | {"params": params | {"arguments": arguments | {name: project.namespace}}}

    def _forward(self, request: Message) -> Message:
        response = self._post(request)
        reply = response.fields()
        if "jsonrpc" in reply:
            return reply | {"id": request["id"]}
        advice = " Run `memhold doctor`." if response.status == 401 else ""
        raise Unavailable(f"{self._identity.url} refused: {response.reason()}{advice}")

    def _post(self, request: Message) -> Response:
        method = str(request["method"])
        version = _dig(request, "params", "_meta", _VERSION_KEY) or (method != "initialize" and self._version)
        routing = {"MCP-Protocol-Version": version, "Mcp-Method": method}
        if self._client_name:  # the server fits large results to the clients that it knows
            routing["User-Agent"] = f"{str(self._client_name).strip()[:100] or '-'} memhold/{__version__}"
        headers = {key: v for key, v in routing.items() if isinstance(v, str) and v.isascii() and v.isprintable()}
        if method in _NAMED_BY and isinstance(name := _dig(request, "params", _NAMED_BY[method]), str):
            headers["Mcp-Name"] = _header_value(name)
        headers["Accept"] = "application/json, text/event-stream"

        def send() -> Response:
            body = json.dumps(request).encode()
            return self._identity.reach(lambda client: client.send("POST", "/mcp", body, headers), CALL_SECONDS)

        # A tool call is never sent twice: it may have taken effect before its reply was lost.
        deadline = time.monotonic() + (0 if method == "tools/call" else self._wake_seconds)
        while time.monotonic() < deadline:
            try:
                if (response := send()).status not in (502, 503, 504):
                    return response
            except Unreachable:
                pass
            time.sleep(0.5)
        return send()

    def _write(self, message: Message) -> None:
        with self._writing:
            self._output.write(json.dumps(message, separators=(",", ":")).encode() + b"\n")
            self._output.flush()


def _header_value(text: str) -> str:
    """The protocol's base64 form, for text that a header would change or that looks like that form already."""
    looks_encoded = text.startswith("=?base64?") and text.endswith("?=")
    if text.isascii() and text.isprintable() and text == text.strip() and not looks_encoded:
        return text
    return f"=?base64?{base64.b64encode(text.encode(errors='replace')).decode()}?="


def _memories_in(request: Message, reply: Message) -> str:
    """What a tool call saved, and what a tool or a resource brought back."""
    blocks = _dig(reply, "result", "content") or _dig(reply, "result", "contents")
    if not isinstance(blocks, list) or _dig(reply, "result", "isError"):
        return ""
    recalled = [text for block in blocks if "</memory>" in (text := str(_dig(block, "text")))]
    return "\n".join([*recalled, str(_dig(request, "params", "arguments", "content") or "")]).strip()


def _failure(request: Message, reason: str) -> Message:
    """A tool's failure goes in its result, where the model reads it."""
    if request["method"] != "tools/call":
        return _error(request["id"], SERVER_ERROR, reason)
    result = {"content": [{"type": "text", "text": reason}], "isError": True}
    if _dig(request, "params", "_meta", _VERSION_KEY):
        result["resultType"] = "complete"
    return {"jsonrpc": "2.0", "id": request["id"], "result": result}


def _error(request_id: object, code: int, message: str) -> Message:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


def _dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
