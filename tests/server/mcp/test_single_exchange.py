"""A tool call that skips the SDK's streams gets the very reply that it would have got through them."""

import json

import pytest

from memhold.server.mcp import single_exchange

STATUS = {"name": "memory_status", "arguments": {}}
SEARCH = {"name": "memory_search", "arguments": {"query": "café <b> 日本", "explain": False}}


def call(params, **changes):
    return json.dumps({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params} | changes).encode()


BODIES = [
    call(STATUS),
    call(SEARCH),
    call(SEARCH | {"_meta": {"progressToken": 1}}, id="seven"),
    call({"name": "memory_status"}),
    call({"name": "no_such_tool"}),
    call({"name": "memory_get", "arguments": {"id": "many"}}),
    call({"name": 5}),
    call(STATUS | {"arguments": []}),
    call(STATUS | {"_meta": 3}),
    call(None),
    call(STATUS, id=None),
    call(STATUS, id=1.5),
    call(STATUS, jsonrpc="1.0"),
    call(STATUS, method="ping"),
    call({"name": "memory_search", "arguments": {"query": "\ud800"}}),
    b"[" + call(STATUS) + b"]",
    call(STATUS)[:-1],
    b"",
]
HEADERS = [
    {"MCP-Protocol-Version": "2025-11-25"},
    {"MCP-Protocol-Version": "2024-11-05", "Accept": "*/*"},
    {"Content-Type": "application/json; charset=utf-8"},
    {"MCP-Protocol-Version": "1999-01-01"},
    {"Accept": "text/event-stream"},
    {"Content-Type": "text/plain"},
]


@pytest.mark.parametrize("headers", HEADERS)
def test_both_ways_give_the_same_replies(ada, monkeypatch, headers):
    def replies():
        sent = [ada.client.send("POST", "/mcp", body, {"Accept": "application/json"} | headers) for body in BODIES]
        return [(reply.status, reply.headers.get("content-type"), reply.body) for reply in sent]

    ada.settle()
    direct = replies()
    monkeypatch.setattr(single_exchange, "_posts_and_accepts_json", lambda request: False)
    assert direct == replies()


def test_a_tool_call_builds_no_transport(ada, monkeypatch):
    ada.ok("memory_status")
    monkeypatch.delattr("mcp.server.streamable_http_manager.StreamableHTTPServerTransport")
    assert ada.ok("memory_get", id=ada.save("the van is green"))["content"] == "the van is green"
