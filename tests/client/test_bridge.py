import io
import json
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from memhold.client.bridge import Bridge
from memhold.client.identity import Identity, find_identity
from tests.support.laptops import Chat, Laptop, acting_as
from tests.support.servers import free_port

HEADER_MISMATCH = -32020
INITIALIZE = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}


def request(number, method, **params):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params}


def call(number, tool, **arguments):
    return request(number, "tools/call", name=tool, arguments=arguments)


def exchange(url, token, folder, *messages):
    lines = [message if isinstance(message, bytes) else json.dumps(message).encode() for message in messages]
    output = io.BytesIO()
    Bridge(Identity(url, token, folder), folder, output, wake_seconds=0).serve(io.BytesIO(b"\r\n".join(lines)))
    return {reply["id"]: reply for reply in map(json.loads, output.getvalue().splitlines())}


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_the_sdks_client_works_through_it_in_both_protocol_eras(tmp_path, ada, mode):
    environment = Laptop(tmp_path, **acting_as(ada)).environment
    program = StdioServerParameters(command=sys.executable, args=["-m", "memhold", "mcp"], env=environment)

    async def use():
        async with Client(program, mode=mode) as client:
            assert "memory_context" in [tool.name for tool in (await client.list_tools()).tools]
            return await client.call_tool("memory_save", {"content": "Réunion à 東京"})

    saved = anyio.run(use).structured_content
    assert ada.ok("memory_get", id=saved["id"])["content"] == "Réunion à 東京"


def test_the_workspace_that_the_client_names_is_favoured(tmp_path, ada):
    ada.save("The test command is make check", namespace="projects/heron", session="a")
    ada.save("The test command is make verify", namespace="projects/egret", session="b")
    ada.settle()
    folder = Laptop(tmp_path / "my home").checkout("heron")
    replies = exchange(
        ada.client.url,
        ada.token,
        tmp_path,
        request(1, "initialize", **INITIALIZE | {"capabilities": {"roots": {}}}),
        {"jsonrpc": "2.0", "method": "notifications/initialized"},
        {"jsonrpc": "2.0", "id": "memhold-roots", "result": {"roots": [{"uri": folder.as_uri()}]}},
        call(2, "memory_search", query="test command"),
    )
    assert replies["memhold-roots"]["method"] == "roots/list"
    plain, favoured = (
        {hit["namespace"]: hit["score"] for hit in found["results"]}
        for found in (ada.ok("memory_search", query="test command"), replies[2]["result"]["structuredContent"])
    )
    assert favoured["projects/heron"] > plain["projects/heron"]
    assert favoured["projects/egret"] == plain["projects/egret"]


def test_a_project_without_rights_does_not_fail_the_primer(tmp_path, team, ada):
    team.grant("user:ada", "projects/heron", "none")
    replies = exchange(ada.client.url, ada.token, Laptop(tmp_path).checkout("heron"), call(1, "memory_context"))
    assert not replies[1]["result"].get("isError")


def test_every_request_is_answered_when_the_line_the_key_or_the_server_is_bad(tmp_path, ada):
    messages = (b"{oops", request(1, "tools/list"), call(2, "memory_status"))
    for url, cause in ((ada.client.url, "memhold doctor"), (f"http://127.0.0.1:{free_port()}", "Cannot reach")):
        replies = exchange(url, "wrong", tmp_path, *messages)
        assert replies[None]["error"]["code"] == -32700
        assert cause in replies[1]["error"]["message"]
        assert replies[2]["result"]["isError"]
        assert cause in replies[2]["result"]["content"][0]["text"]


def test_a_token_that_is_kept_in_a_file_is_followed_as_it_changes(tmp_path, monkeypatch, ada, ben):
    monkeypatch.setenv("MEMHOLD_DATA", str(tmp_path))
    (tmp_path / "server.url").write_text(ada.client.url)
    (tmp_path / "owner.key").write_text(ada.token)
    identity = find_identity(None)
    (tmp_path / "owner.key").write_text(ben.token)
    assert identity.client(60).request("GET", "/whoami")["agent"] == ben.name


@pytest.mark.slow
def test_with_nothing_configured_the_local_server_starts_on_demand(tmp_path):
    laptop = Laptop(tmp_path)
    try:
        save = call(1, "memory_save", content="We deploy on Tuesdays", content_type="decision")
        assert "Saved memory" in laptop.memhold("mcp", stdin=json.dumps(save).encode()).stdout.decode()
        assert laptop.memhold("setup", "claude-code").returncode == 0
        assert laptop.memhold("mcp", "--stop-server").stdout.strip() == b"Stopped."
        assert "Tuesdays" in Chat(laptop, "s1", settings=".claude/settings.json").start()
    finally:
        laptop.memhold("mcp", "--stop-server")
    assert json.loads(laptop.memhold("mcp", "--stop-server", "--json").stdout) == {"stopped": False}


def test_a_configured_remote_never_starts_a_local_server(tmp_path):
    laptop = Laptop(tmp_path, MEMHOLD_URL=f"http://127.0.0.1:{free_port()}")
    done = laptop.memhold("mcp")
    assert (done.returncode, done.stdout, laptop.files()) == (1, b"", {})
    assert b"No credential" in done.stderr


@pytest.mark.parametrize(
    "uri", ["memhold://memories/{id}", "memhold://memories/東京", " =?base64?eA==?=", "=?base64?eA==?="]
)
def test_a_resource_is_named_in_its_header(tmp_path, ada, uri):
    meta = {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    saved = ada.save("Staging needs the VPN")
    read = request(1, "resources/read", uri=uri.format(id=saved), _meta=meta)
    reply = exchange(ada.client.url, ada.token, tmp_path, read)[1]
    if "{id}" in uri:
        assert "VPN" in reply["result"]["contents"][0]["text"]
    else:
        assert reply["error"]["code"] != HEADER_MISMATCH
