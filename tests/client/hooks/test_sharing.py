import json

import pytest

from tests.support.laptops import Chat, Laptop, acting_as

DECISION = "We decided to use NATS as the event bus for all services."


@pytest.fixture
def laptop(tmp_path, ada):
    return Laptop(tmp_path, **acting_as(ada))


def converse(laptop, project_file=None):
    chat = Chat(laptop, "s1", laptop.checkout("heron", project_file))
    chat.record("user", DECISION)
    chat.record("user", "Now write the publisher for the orders service")
    chat.answer("The publisher is written.")
    return chat


def places(agent):
    return {memory["content_type"]: memory["namespace"] for memory in agent.ok("memory_timeline")["results"]}


def test_the_policy_shares_captures_and_the_primer_says_so(laptop, team, ada):
    team.api("PATCH", "/policy", share=["decision"])
    chat = converse(laptop)
    assert places(ada) == {"decision": "projects/heron", "handoff": "users/ada"}
    assert "decisions are shared with the team in projects/heron" in Chat(laptop, "s2", chat.cwd).start()
    assert "projects/other" in Chat(laptop, "s3", laptop.checkout("other")).start()


@pytest.mark.parametrize("project_file", ["share = false", "share = 'yes'"])
def test_a_project_file_overrules_the_policy_and_a_faulty_one_shares_nothing(laptop, team, ada, project_file):
    team.api("PATCH", "/policy", share=["decision", "handoff"])
    chat = converse(laptop, project_file)
    assert set(places(ada).values()) == {"users/ada"}
    primer = Chat(laptop, "s2", chat.cwd).start()
    assert "Captures stay private, in users/ada (.memhold.toml)" in primer and "are shared" not in primer


def test_under_review_a_capture_is_proposed_and_a_handoff_stays_private(laptop, team, ada):
    team.api("PATCH", "/policy", propose=True)
    converse(laptop, 'share = ["decision", "handoff"]')
    assert places(ada) == {"handoff": "users/ada"}
    (proposal,) = team.admin().ok("memory_review")["proposals"]
    assert (proposal["namespace"], proposal["changes"]["content"]) == ("projects/heron", DECISION)


def test_a_full_review_queue_keeps_a_capture_private(laptop, team, ada):
    for number in range(100):
        ada.save(f"Suggestion {number}", namespace="shared", propose=True)
    converse(laptop, "share = true\npropose = true")
    assert places(ada) == {"decision": "users/ada", "handoff": "users/ada"}


def test_the_agent_is_asked_to_save_where_the_policy_says(laptop, team):
    team.api("PATCH", "/policy", share=["decision", "fix"], propose=True)
    chat = Chat(laptop, "s1", laptop.checkout("heron"))
    chat.record("user", "Split the orders module into one file for each handler")
    edits = [{"type": "tool_use", "id": f"t{n}", "name": "Edit", "input": {"file_path": f"{n}.py"}} for n in range(9)]
    chat.record("assistant", edits)
    chat.record("assistant", [{"type": "text", "text": "The module is split."}])
    payload = {"session_id": "s1", "transcript_path": str(chat.transcript), "cwd": str(chat.cwd)}
    output = laptop.memhold("hook", "stop", stdin=json.dumps(payload | {"hook_event_name": "Stop"}).encode()).stdout
    assert b'projects/heron\\" with propose=true only for the types decision, observation' in output


def test_a_person_is_told_where_captures_go_and_shares_them_in_one_step(tmp_path, team, ben):
    laptop = Laptop(tmp_path, **acting_as(team.agent("ada-cli", "ada", manage=True)))
    folder = converse(laptop).cwd
    assert b"Captures stay private" in laptop.memhold("setup", "claude-code", cwd=folder).stdout
    checks = json.loads(laptop.memhold("doctor", "--json", cwd=folder).stdout)["checks"]
    assert "memhold policy set share team" in next(check["detail"] for check in checks if check["name"] == "project")
    assert DECISION in laptop.memhold("share", cwd=folder).stdout.decode()
    assert places(ben) == {}
    assert b"shared: projects/heron" in laptop.memhold("share", "--yes", cwd=folder).stdout
    assert places(ben) == {"decision": "projects/heron"}
