import json

import pytest

STATUS = {"name": "memory_status", "arguments": {}}


def call(params, **changes):
    return json.dumps({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params} | changes).encode()


@pytest.mark.parametrize(
    "body",
    [
        call({"name": 5}),
        call(STATUS | {"arguments": []}),
        call(STATUS | {"_meta": 3}),
        call(None),
        call(STATUS, jsonrpc="1.0"),
        call({"name": "memory_search", "arguments": {"query": "\ud800"}}),
        b"[" + call(STATUS) + b"]",
        call(STATUS)[:-1],
        b"",
    ],
)
def test_a_malformed_call_gets_a_json_rpc_error_that_blames_the_caller(ada, body):
    reply = ada.client.send("POST", "/mcp", body, {"Accept": "application/json"})
    assert reply.status in (200, 400) and reply.json()["error"]["code"] in (-32700, -32600, -32602)
