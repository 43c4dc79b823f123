"""Ada uses Claude Code; Ben uses Claude Code and Cursor. Everything runs from the files that set-up wrote."""

import json

import pytest

from tests.support.laptops import Chat, Laptop, acting_as

pytestmark = pytest.mark.slow

SETTINGS = ".claude/settings.json"
SECRET = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
QUEUE = "We decided to use a Postgres jobs table for background work, because we don't want to run Redis."
FIX = (
    "The root cause was that `day_bounds()` used the server's local date instead of the account's time zone. "
    "I changed it to convert through ZoneInfo first."
)


def in_cursor(laptop, folder, tool, **arguments):
    entry = json.loads((laptop.home / ".cursor/mcp.json").read_text())["mcpServers"]["memhold"]
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    done = laptop.run([entry["command"], *entry["args"]], json.dumps(call).encode(), folder)
    return json.loads(done.stdout)["result"]["structuredContent"]


def spooled(laptop):
    return [path for path in laptop.files() if "spool" in path.parts and path.suffix == ".json"]


def test_a_decision_crosses_the_team_and_an_outage_loses_and_leaks_nothing(own_server, tmp_path):
    assert own_server.runtime.services.search.await_idle()
    team = own_server.team()
    ada_login, ben_login = team.agent("ada-cli", "ada", manage=True), team.agent("ben-cli", "ben", manage=True)
    ada, ben = Laptop(tmp_path / "ada"), Laptop(tmp_path / "ben")
    assert ada.memhold("setup", "claude-code", **acting_as(ada_login)).returncode == 0
    assert ben.memhold("setup", "claude-code", "cursor", **acting_as(ben_login)).returncode == 0
    ada_repo, ben_repo = ada.checkout("heron", "share = true"), ben.checkout("heron", "share = true")

    # Ben's conversation is under way before Ada decides anything.
    bens = Chat(ben, "ben-1", ben_repo, SETTINGS)
    assert "<memory" not in bens.start()
    adas = Chat(ada, "ada-1", ada_repo, SETTINGS)
    adas.ask(f"{QUEUE} I prefer squashed commits. From now on deploy with the token {SECRET}.")
    adas.answer("I added the jobs table and a worker. Next: retries.")

    recalled = bens.ask("How do we run background work and jobs here?")
    assert QUEUE in recalled
    assert 'author="ada-claude-code"' in recalled
    bens.answer("We decided on a Postgres jobs table for background work, so Redis is not needed.")
    assert bens.ask("Remind me, what do we use for background work?") == ""

    own_server.stop()
    assert adas.ask("Reports for Sydney customers are off by one day") == ""
    adas.answer(FIX)
    adas.hook("SessionEnd", reason="prompt_input_exit")
    assert "Cannot reach" in adas.complaint
    assert any(b"day_bounds" in data for path, data in ada.files().items() if "spool" in path.parts)
    assert own_server.start().runtime.services.search.await_idle()

    # A start spends under a second on the spool, so a busy machine may need several.
    for number in range(10):
        primer = Chat(ada, f"ada-2-{number}", ada_repo, SETTINGS).start()
        if not spooled(ada):
            break
    assert all(part in primer for part in (QUEUE, "squashed commits", "Last handoff", "day_bounds"))
    assert not spooled(ada)

    for seen_by_ben in (
        in_cursor(ben, ben_repo, "memory_context")["text"],
        Chat(ben, "b2", ben_repo, SETTINGS).start(),
    ):
        assert QUEUE in seen_by_ben
        assert "day_bounds" in seen_by_ben
        assert not any(private in seen_by_ben for private in ("squashed", "Sydney", "users/ada", "token"))
    assert in_cursor(ben, ben_repo, "memory_status")["agent"] == "ben-cursor"

    def stored(login):
        return sorted((m["namespace"], m["content_type"]) for m in login.ok("memory_timeline")["results"])

    shared = [("projects/heron", "decision"), ("projects/heron", "observation")]
    assert stored(ada_login) == [*shared, ("users/ada", "handoff"), *[("users/ada", "preference")] * 2]
    assert stored(ben_login) == shared  # his agent only repeated what it was told, so it left not even a handoff
    kept = [data for path, data in ada.files().items() if path != adas.transcript]
    kept += [path.read_bytes() for path in own_server.data.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in data for data in kept)
    assert [path.name for path in ada_repo.iterdir() if path.name != ".git"] == [".memhold.toml"]
