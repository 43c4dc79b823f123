"""The official clients call every tool, in both eras of the protocol. A new tool fails here until it has a call."""

import asyncio
import json
import subprocess
from pathlib import Path

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from memhold.server.tools.catalog import all_tools
from tests.support import node
from tests.support.servers import TIMEOUT

ERAS = pytest.mark.parametrize("era", ["2025-11-25", "2026-07-28"])
# Each tool, its arguments, and something that its text must say. The vault is new, so ids start at 1.
CALLS = [
    ("memory_save", {"content": "Billing listens on port 5432", "namespace": "shared", "tags": ["db"]}, "#1"),
    ("memory_save", {"content": "Deploy on Tuesdays", "namespace": "shared", "content_type": "decision"}, "#2"),
    ("profile_update", {"content": "I prefer short answers"}, "#3"),
    ("profile_get", {}, "short answers"),
    ("memory_search", {"query": "billing port"}, "5432"),
    ("search", {"query": "billing port"}, "Billing"),
    ("fetch", {"id": "1"}, "5432"),
    ("memory_update", {"id": 1, "expected_revision": 1, "content": "Billing listens on port 6432"}, "#1"),
    ("memory_get", {"id": 1}, "6432"),
    ("memory_link", {"source_id": 1, "target_id": 2}, "#2"),
    ("memory_related", {"id": 1}, "Tuesdays"),
    ("memory_pin", {"id": 2}, "#2"),
    ("memory_timeline", {"limit": 5}, "Tuesdays"),
    ("memory_context", {}, "Tuesdays"),
    ("memory_feedback", {"id": 1, "verdict": "helpful"}, "#1"),
    ("memory_check_contradictions", {}, "conflicts"),
    ("memory_review", {}, "proposals"),
    ("memory_sweep", {"dry_run": True}, "archive"),
    ("team_board", {"action": "claim", "paths": ["src/billing.py"], "namespace": "shared"}, "src/billing.py"),
    ("memory_forget", {"id": 3}, "#3"),
    ("memory_rebuild", {}, "2"),
    ("memory_status", {}, "ada-chatgpt"),
]


@pytest.fixture
def key(team):
    """One that is shown every tool."""
    team.user("ada", "admin")
    return team.agent("ada-chatgpt", "ada", manage=True).token


def check(era, version, tools, results):
    assert version == era
    assert set(tools) == set(all_tools()) == {name for name, _, _ in CALLS}
    for (name, _, words), result in zip(CALLS, results, strict=True):
        assert not result.get("isError") and result["structuredContent"], (name, result)
        assert words in result["content"][0]["text"], (name, result)


@ERAS
def test_the_python_client(server, key, era):
    async def session():
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=TIMEOUT) as http:
            transport = streamable_http_client(f"{server.url}/mcp", http_client=http)
            async with Client(transport, mode="legacy" if era < "2026" else "auto") as client:
                tools = [tool.name for tool in (await client.list_tools()).tools]
                results = [await client.call_tool(name, arguments) for name, arguments, _ in CALLS]
                return client.protocol_version, tools, [result.model_dump(by_alias=True) for result in results]

    check(era, *asyncio.run(session()))


@ERAS
@pytest.mark.services
def test_the_typescript_client(server, key, era):
    calls = json.dumps([call[:2] for call in CALLS])
    command = node.script(Path(__file__).with_name("client.mjs"), era, f"{server.url}/mcp", key, calls)
    check(era, **json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))
