"""Cursor, Codex and Gemini CLI, with the payloads that they document, through the files that set-up wrote."""

import json
import shlex

import pytest

from tests.support.laptops import Laptop, acting_as

DECISION = "We decided to use NATS as the event bus for all services."
CURSOR = {"conversation_id": "c1", "generation_id": "g1", "cursor_version": "3.20.17", "transcript_path": None}


@pytest.fixture
def set_up(tmp_path, team):
    def set_up(*clients):
        laptop = Laptop(tmp_path)
        done = laptop.memhold("setup", *clients, **acting_as(team.agent("ada-cli", "ada", manage=True)))
        assert done.returncode == 0, done.stdout
        return laptop, str(laptop.checkout("heron", "share = true"))

    return set_up


def fire(laptop, file, name, **payload):
    (entry,) = json.loads((laptop.home / file).read_text())["hooks"][name]
    command = entry.get("hooks", [entry])[0]["command"]
    done = laptop.run(shlex.split(command), json.dumps({"hook_event_name": name, **payload}).encode())
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout or "{}")


def decisions(agent):
    return [(m["author"], m["snippet"]) for m in agent.ok("memory_timeline", content_type="decision")["results"]]


def test_cursor_gets_a_primer_and_its_decisions_are_captured_once(set_up, ben):
    ben.save("Staging needs the VPN", content_type="antipattern", namespace="projects/heron")
    laptop, folder = set_up("cursor", "claude-code")
    common = CURSOR | {"workspace_roots": [folder]}
    assert json.loads((laptop.home / ".cursor/hooks.json").read_text())["version"] == 1
    assert "VPN" in fire(laptop, ".cursor/hooks.json", "sessionStart", **common)["additional_context"]
    assert fire(laptop, ".claude/settings.json", "SessionStart", **common) == {}
    fire(laptop, ".cursor/hooks.json", "beforeSubmitPrompt", prompt=DECISION, **common)
    fire(laptop, ".cursor/hooks.json", "afterAgentResponse", text="The publisher is written.", **common)
    assert decisions(ben) == [("ada-cursor", DECISION)]


def test_gemini_is_answered_under_its_own_event_name(set_up, ben):
    ben.save("Staging deploys need the VPN", namespace="projects/heron")
    laptop, folder = set_up("gemini-cli")
    answer = fire(laptop, ".gemini/settings.json", "BeforeAgent", cwd=folder, prompt="Do staging deploys need the VPN?")
    assert answer["hookSpecificOutput"]["hookEventName"] == "BeforeAgent"


def test_what_codex_recalled_through_a_tool_is_not_captured_again(set_up, ben):
    ben.save(DECISION, content_type="decision", namespace="shared")
    laptop, folder = set_up("codex")
    common = {"session_id": "x1", "turn_id": "t1", "cwd": folder, "transcript_path": None}
    fire(laptop, ".codex/hooks.json", "UserPromptSubmit", prompt="Continue", **common)
    search = {"name": "memory_search", "arguments": {"query": "event bus"}}
    call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": search})
    key_file = laptop.home / ".local/state/memhold/editors/codex.json"
    assert b"NATS" in laptop.memhold("mcp", "--identity", key_file, stdin=call.encode()).stdout
    news = "I chose Avro over Protobuf for message schemas."
    reply = f"We agreed on NATS for the event bus. {news}"
    fire(laptop, ".codex/hooks.json", "Stop", last_assistant_message=reply, **common)
    assert decisions(ben) == [("ada-codex", news), ("ben-code", DECISION)]
