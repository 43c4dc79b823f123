"""The memory tool under the SDK's own tool runner, with the SDK's file-based tool as the model."""

import asyncio

import pytest
from anthropic import Anthropic, AsyncAnthropic
from anthropic.lib.tools import ToolError
from anthropic.tools.memory import BetaLocalFilesystemMemoryTool

from memhold import AsyncClient, Client
from memhold.integrations.anthropic import AsyncMemholdMemoryTool, MemholdMemoryTool
from tests.support.claude import stand_in

NOTES, MOVED = "/memories/user/notes.md", "/memories/old/notes.md"
ASKED = {"model": "stand-in", "max_tokens": 100, "messages": [{"role": "user", "content": "Remember this."}]}
COMMANDS = [
    {"command": "view", "path": "/memories"},
    {"command": "create", "path": NOTES, "file_text": "  Likes tea\r\nLives in Oslo\nLikes rain\n\n"},
    {"command": "create", "path": NOTES, "file_text": "again"},
    {"command": "create", "path": "/memories/user/Notes.md", "file_text": ""},
    {"command": "create", "path": f"{NOTES}/below", "file_text": "x"},
    {"command": "create", "path": "/memories/../etc/x", "file_text": "x"},
    {"command": "view", "path": "/memories/user/Notes.md"},
    {"command": "insert", "path": "/memories/user/Notes.md", "insert_line": 0, "insert_text": "first\n"},
    {"command": "view", "path": "/memories/user/Notes.md"},
    {"command": "str_replace", "path": NOTES, "old_str": "Likes", "new_str": "Loves"},
    {"command": "str_replace", "path": NOTES, "old_str": "Paris", "new_str": "Rome"},
    {"command": "str_replace", "path": NOTES, "old_str": "Oslo", "new_str": "Bergen"},
    {"command": "insert", "path": NOTES, "insert_line": 9, "insert_text": "x"},
    {"command": "insert", "path": NOTES, "insert_line": 1, "insert_text": "Has a dog"},
    {"command": "view", "path": NOTES, "view_range": [2, 3]},
    {"command": "rename", "old_path": NOTES, "new_path": "/memories/user/Notes.md"},
    {"command": "rename", "old_path": "/memories/user", "new_path": "/memories/old"},
    {"command": "view", "path": NOTES},
    {"command": "view", "path": MOVED},
    {"command": "delete", "path": "/memories/old/Notes.md"},
    {"command": "delete", "path": "/memories/ol"},
    {"command": "delete", "path": "/memories"},
    {"command": "view", "path": "/memories"},
]


def outcomes(claude):
    """Whether each command failed, and the text of each file that was viewed."""
    results = [request["messages"][-1]["content"][0] for request in claude.requests[1:]]
    assert len(results) == len(claude.commands)
    return [(bool(r.get("is_error")), r["content"] if "with line numbers:" in r["content"] else None) for r in results]


def run(tool):
    with stand_in(COMMANDS) as claude, Anthropic(base_url=claude.url, api_key="unused") as sdk:
        sdk.beta.messages.tool_runner(tools=[tool], **ASKED).until_done()
    assert claude.requests[0]["tools"] == [{"type": "memory_20250818", "name": "memory"}]
    return outcomes(claude)


def test_it_behaves_as_the_file_based_tool_does(server, ada, tmp_path):
    with Client(server.url, ada.token) as client:
        alice = client.for_user("alice")
        tool = MemholdMemoryTool(alice)
        assert run(tool) == run(BetaLocalFilesystemMemoryTool(str(tmp_path)))
        listing = tool.call({"command": "view", "path": "/memories"}).splitlines()[1:]
        assert [line.split("\t")[1] for line in listing] == ["/memories", "/memories/old/", MOVED]
        assert alice.search("which city is home").results[0].title == MOVED
        with pytest.raises(ToolError, match="does not exist"):
            MemholdMemoryTool(client.for_user("bob")).call({"command": "view", "path": MOVED})
        tool.clear_all_memory()
        assert alice.status().total == 0


def test_the_async_runner_takes_the_async_tool(server, ada):
    async def converse(url):
        async with AsyncAnthropic(base_url=url, api_key="unused") as sdk, AsyncClient(server.url, ada.token) as client:
            await sdk.beta.messages.tool_runner(tools=[AsyncMemholdMemoryTool(client)], **ASKED).until_done()

    with stand_in(COMMANDS[1:3]) as claude:
        asyncio.run(converse(claude.url))
    assert outcomes(claude) == [(False, None), (True, None)] and ada.search("tea")


def test_a_refusal_reaches_the_model_as_a_tool_error(server, team):
    tool = MemholdMemoryTool(Client(server.url, team.agent("reader", read_only=True).token))
    with pytest.raises(ToolError, match="read-only"):
        tool.call(COMMANDS[1])
