import json

import pytest

from tests.support.servers import Agent
from tests.support.tool_outputs import SAMPLES


def test_the_board(cli, ada, ben):
    assert "src/api" in cli.text(ada, "board", "claim", "-", "--text", "refactoring", stdin="src/api/\r\ndocs\r\n\r\n")
    refusal = cli.fails(ben, "board", "claim", "src/api/a.py")
    assert "ada-code" in refusal and "refactoring" in refusal and "<claim" not in refusal
    assert json.loads(cli.run(ben, "board", "claim", "docs", "--json").stdout)["claims"][0]["author"] == "ada-code"
    cli.text(ben, "board", "notice", "-", stdin="Staging is down")
    assert all(part in cli.text(ben, "board", "list") for part in ("Staging is down", "docs", "src/api"))
    assert "no paths" in cli.fails(ada, "board", "release", "-", stdin="")
    assert len(cli.json(ada, "board", "release")["claims"]) == 2


def test_a_story_goes_to_standard_output_and_its_warnings_do_not(cli, ada):
    memory_id = ada.save("Use a queue", content_type="decision", tags=["jobs"])
    done = cli.run(ada, "story", "decision", memory_id)
    assert done.stdout.startswith("# Use a queue") and "private" in done.stderr and "private" not in done.stdout
    assert cli.json(ada, "story", "pr", "--tags", "jobs")["ids"] == [memory_id]


def test_condensed_output_is_found_by_its_errors_and_failing_tests(cli, ada, tmp_path):
    sample = SAMPLES["unittest -v"]
    output = sample.run(tmp_path)
    ada.save("Unrelated: the tests run nightly")
    memory_id = cli.json(ada, "save", "-", "--condense", stdin=output)["id"]
    assert len(ada.ok("memory_get", id=memory_id)["content"]) * 10 < len(output)
    for query in sample.expected(output):
        assert ada.search(query)[0] == memory_id


CALLS = [
    '{"tool": "memory_save", "arguments": {"content": "Zoë\u2028prefers tabs"}, "id": "a"}',
    "",
    "{not json",
    '{"tool": "memory_get", "arguments": {"id": 99}}',
    '{"tool": "memory_save", "content": "misplaced"}',
    '{"tool": "../whoami"}',
    '{"tool": "memory_sav"}',
    '{"tool": "memory_status"}',
]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_a_batch_answers_every_line_and_goes_on_after_a_failure(cli, ada, tmp_path, encoding, newline):
    (tmp_path / "calls").write_bytes(newline.join(CALLS).encode(encoding))
    done = cli.run(ada, "batch", tmp_path / "calls")
    saved, *failed, status = map(json.loads, done.stdout.splitlines())
    assert done.exit_code == 1 and "2 succeeded, 5 failed" in done.stderr
    assert saved["id"] == "a" and ada.ok("memory_get", id=saved["result"]["id"])["content"] == "Zoë\u2028prefers tabs"
    assert [outcome["line"] for outcome in failed] == [3, 4, 5, 6, 7]
    assert [outcome["error"] for outcome in failed[:4]] == ["invalid", "not_found", "invalid", "invalid"]
    assert status["result"]["total"] == 1


def test_a_batch_stops_when_asked_or_when_its_key_is_refused(cli, server, ada):
    report = json.loads(cli.run(ada, "batch", "--stop-on-error", "--json", stdin="\n".join(CALLS)).stdout)
    assert (report["succeeded"], report["failed"], len(report["results"])) == (1, 1, 2)
    done = cli.run(Agent(server.url, "unknown"), "batch", stdin="\n".join(CALLS))
    assert json.loads(done.stdout)["stopped"] and done.exit_code == 1
    assert cli.json(ada, "batch", stdin=CALLS[-1])["succeeded"] == 1


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_the_completion_script(cli, shell):
    assert f"_MEMHOLD_COMPLETE={shell}_complete" in cli.json(None, "completion", shell)["script"]
