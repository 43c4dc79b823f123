"""Checks through `/mcp`, as an agent would use it."""

import json
import secrets
from collections.abc import Iterator
from typing import Any

from memhold.client.doctor.check import Check
from memhold.client.http import Client
from memhold.errors import MemholdError

_HEADERS = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-11-25"}
_ALWAYS_LISTED = {"memory_search", "memory_get", "memory_status"}
_SEE_LOG = "Read the server's log."


def _rpc(client: Client, method: str, params: dict[str, Any]) -> dict[str, Any]:
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    response = client.send("POST", "/mcp", json.dumps(message).encode(), _HEADERS)
    reply = response.fields()
    if not isinstance(result := reply.get("result"), dict):
        raise MemholdError(reply.get("message") or f"/mcp answered HTTP {response.status} with no result.")
    return result


def _call(client: Client, tool: str, **arguments: Any) -> dict[str, Any]:
    reply = _rpc(client, "tools/call", {"name": tool, "arguments": arguments})
    result: dict[str, Any] = reply["structuredContent"]
    if reply.get("isError"):
        raise MemholdError(result["message"])
    return result


def check_tools(client: Client) -> Iterator[Check]:
    try:
        names = {tool["name"] for tool in _rpc(client, "tools/list", {})["tools"]}
        status = _call(client, "memory_status")
    except MemholdError as error:
        yield Check("tools", "fail", error.message, f"Check that a proxy passes POST /mcp through. {_SEE_LOG}")
        return
    yield Check("credential", "pass", f"agent {status['agent']} of tenant {status['tenant']}")
    if missing := _ALWAYS_LISTED - names:
        yield Check("tools", "fail", f"missing: {', '.join(sorted(missing))}", "Upgrade the server.")
    else:
        yield Check("tools", "pass", f"{len(names)} tools listed")
    if status["verdict"] in ("degraded", "failing"):
        yield Check("status", "warn", status["next_step"], "Run `memhold doctor` with the operator key.")
    try:
        yield _round_trip(client, status)
    except MemholdError as error:
        yield Check("round trip", "fail", error.message, f"Do as that says, and run this again. {_SEE_LOG}")


def _round_trip(client: Client, status: dict[str, Any]) -> Check:
    word = f"doctor-probe-{secrets.token_hex(4)}"
    # The caller's own namespace comes first, so nobody else sees the probe if it can be helped.
    writable = [name for name, place in status["namespaces"].items() if place["level"] in ("write", "admin")]
    if not writable:
        _call(client, "memory_search", query=word)
        kind = "is read-only" if status["read_only"] else "may write to no namespace in use"
        return Check("round trip", "pass", f"search works; saving was not tried, since this credential {kind}")
    text = f"{word}: written by memhold doctor, and erased at once"
    memory_id = _call(client, "memory_save", content=text, namespace=writable[0], expires_at="1h")["id"]

    def is_found() -> bool:
        return any(hit["id"] == memory_id for hit in _call(client, "memory_search", query=word)["results"])

    try:
        found = is_found()
    finally:
        _call(client, "memory_forget", id=memory_id, erase=True)
    if not found:
        return Check("round trip", "fail", "a search did not find what was just saved", "Run `memhold rebuild`.")
    if is_found():
        return Check("round trip", "fail", "a search still finds what was just erased", "Run `memhold rebuild`.")
    return Check("round trip", "pass", "saved, found and erased a memory")
