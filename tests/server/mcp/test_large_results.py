"""Claude's clients get a large result in pages, and everyone else gets it whole."""

import json
from types import SimpleNamespace

import pytest

from memhold.server.mcp.clients import CLAUDE_RESULT_BYTES, result_limit

CLAUDE_CODE = {"User-Agent": "claude-code/2.1.232 (cli)"}
# Escaping makes this several times longer, both as JSON and as text.
LONG = "".join(f'{n} <"日本">\t' + " " * 80 + "\n" for n in range(1200))


def send(agent, method, params, headers):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    return agent.client.send("POST", "/mcp", body, {"Accept": "application/json"} | headers).json()["result"]


def call(agent, tool, headers=CLAUDE_CODE, meta=None, **arguments):
    result = send(agent, "tools/call", {"name": tool, "arguments": arguments, "_meta": meta or {}}, headers)
    data, text = result["structuredContent"], result["content"][0]["text"]
    assert not result.get("isError"), text
    assert len(json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode()) <= CLAUDE_RESULT_BYTES
    assert len(text.encode()) <= CLAUDE_RESULT_BYTES
    return data


def test_a_long_memory_comes_in_parts_that_join_up_and_whole_for_a_script(team):
    agent = team.agent("claude-code", "ada")
    memory_id = agent.save(LONG)
    whole = agent.ok("memory_get", id=memory_id)
    assert len(whole["content"]) > 100_000 and "next_offset" not in whole
    parts = [call(agent, "memory_get", id=memory_id)]
    while offset := parts[-1].get("next_offset"):
        assert f"offset={offset}" in parts[-1]["warnings"][0]
        parts.append(call(agent, "memory_get", id=memory_id, offset=offset, max_chars=10**6))
    assert "".join(part["content"] for part in parts) == whole["content"] and len(parts) < 8

    assert call(agent, "memory_get", {"User-Agent": "Claude-User"}, id=memory_id)["next_offset"]
    assert call(agent, "memory_get", {}, {"claudecode/toolUseId": "toolu_1"}, id=memory_id)["next_offset"]
    (resource,) = send(agent, "resources/read", {"uri": f"memhold://memories/{memory_id}"}, CLAUDE_CODE)["contents"]
    assert len(resource["text"].encode()) <= CLAUDE_RESULT_BYTES and "memory_get with offset=" in resource["text"]
    agent.ok("memory_forget", id=memory_id, erase=True)


def test_long_lists_are_paged_or_say_that_they_were_cut(team, ada):
    tags = [f"{n:02}" + "t" * 60 for n in range(32)]
    saved = [ada.save(f"Parcel {n} goes by road", tags=tags, content_type="decision") for n in range(25)]
    pages = [call(ada, "memory_timeline", limit=100)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(call(ada, "memory_timeline", limit=100, cursor=cursor))
    assert len(pages) > 1 and [entry["id"] for page in pages for entry in page["results"]] == saved[::-1]

    found = call(ada, "memory_search", query="parcel", limit=25)
    assert 5 < len(found["results"]) < 25 and "`results` was cut short" in found["warnings"][0]
    assert call(ada, "profile_get", token_budget=10**6)["omitted"]
    assert call(ada, "memory_context", token_budget=10**6)["text"]

    bot, admin = team.agent("bot"), team.admin()
    team.grant("agent:bot", "shared", "propose")
    proposed = [bot.save(f"Crate {n} goes by rail", tags=tags, namespace="shared") for n in range(20)]
    pages = [call(admin, "memory_review")]
    while after_id := pages[-1]["next_after_id"]:
        pages.append(call(admin, "memory_review", after_id=after_id))
    assert len(pages) > 1 and [entry["id"] for page in pages for entry in page["proposals"]] == proposed
    assert "cut short" in call(admin, "memory_review", id=bot.save(LONG, namespace="shared"))["warnings"][0]


@pytest.mark.parametrize(
    ("kind", "label", "user_agent", "client_name", "limited"),
    [
        ("oauth", "Claude", "", None, True),
        ("oauth", "Claude Code (memhold)", "node", None, True),
        ("key", "", "python-httpx/0.28", "Anthropic/ClaudeAI", True),
        ("key", "", "memhold/0.1.0", "claude-code", True),
        ("key", "Claude Code", "curl/8", None, False),
        ("oauth", "Cursor", "claudette/1.0", 5, False),
    ],
)
def test_how_a_client_is_recognised(kind, label, user_agent, client_name, limited):
    principal = SimpleNamespace(credential=SimpleNamespace(kind=kind, label=label))
    meta = {"io.modelcontextprotocol/clientInfo": {"name": client_name}}
    assert bool(result_limit(principal, user_agent, meta)) == limited
