"""What holds for every request."""

import json

import pytest

from memhold.server.tools.catalog import all_tools

PING = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}).encode()
MCP = {"Accept": "application/json, text/event-stream"}


def test_health_needs_no_credential_and_tells_of_no_tenant(server, team):
    response = server.anonymous.send("GET", "/health", headers={"Host": "10.0.0.7:8502"})
    assert (response.status, response.json()) == (200, {"status": "ok"})


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_mcp_answers_only_with_a_credential_and_never_redirects(server, ada, path):
    assert ada.client.send("POST", path, PING, MCP).json()["result"] == {}
    for method in ("GET", "POST", "DELETE"):
        response = server.anonymous.send(method, path, PING, MCP)
        assert response.status == 401 and response.headers["www-authenticate"].startswith("Bearer")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost"}, 200),
        ({"Host": "rebound.example"}, 421),
        ({"Host": "rebound.example@localhost"}, 421),
        ({"Origin": "https://claude.ai"}, 200),
        ({"Origin": "https://claude.ai.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(ada, headers, status):
    assert ada.client.send("POST", "/mcp", PING, MCP | headers).status == status


@pytest.mark.parametrize("version", ["2025-03-26", "2025-06-18", "2025-11-25"])
def test_the_handshake_gives_no_session_to_lose(ada, version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    response = ada.post("initialize", hello)
    assert response.json()["result"]["protocolVersion"] == version
    assert "mcp-session-id" not in response.headers


@pytest.mark.parametrize("body", [b"{", b"[]", b"\xff\xfe", b"[" * 100_000, b'{"content": "\\ud800"}'], ids=range(5))
def test_a_malformed_body_is_the_callers_error(ada, body):
    assert ada.client.send("POST", "/api/v1/tools/memory_save", body).status == 400
    assert ada.client.send("POST", "/mcp", body, MCP).status == 400


def test_an_unforeseen_fault_is_an_error_with_a_request_id(server, ada, monkeypatch):
    monkeypatch.setattr("memhold.storage.vault.listing.newest", lambda *arguments: 1 / 0)
    response = ada.post("tools/call", {"name": "memory_timeline"})
    result = response.json()["result"]
    assert result["isError"] and response.headers["x-request-id"] in result["content"][0]["text"]


def test_the_tool_list_is_small_flat_and_annotated(ada):
    tools = ada.rpc("tools/list")["tools"]
    assert len(tools) <= 20 and len(json.dumps({"tools": tools})) <= 16_000
    for tool in tools:
        assert tool["description"] and "readOnlyHint" in tool["annotations"]
        for schema in tool["inputSchema"]["properties"].values():
            assert schema["type"] in ("string", "integer", "number", "boolean", "array", "object")
            assert schema.get("items", {"type": "string"})["type"] in ("string", "integer")


def test_a_reader_is_shown_no_tool_that_it_may_not_use(team):
    listed = {tool["name"] for tool in team.agent("reader", read_only=True).rpc("tools/list")["tools"]}
    assert {"memory_search", "memory_get", "memory_status"} <= listed
    assert not listed & {"memory_save", "memory_update", "memory_forget", "memory_pin", "memory_rebuild"}


def test_every_tool_refuses_an_unknown_argument_by_name(ada):
    for name in all_tools():
        assert "`colour`" in ada.refused(name, colour="red")
    assert "Did you mean memory_search?" in ada.refused("memory_serach")
