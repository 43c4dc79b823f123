import pytest

RULE = "Every HTTP endpoint is versioned under /v2 and needs an idempotency key if it moves money."
TASK = "add an endpoint for refunds"


def recalled(agent, prompt, **arguments):
    return [hit["id"] for hit in agent.api("POST", "/recall", {"queries": [prompt], **arguments})["results"]]


def test_a_task_brings_its_decision_and_small_talk_brings_nothing(ada):
    rule = ada.save(RULE, content_type="decision", namespace="projects/heron")
    ada.save("Review every change before you commit and push it.", content_type="decision", namespace="shared")
    ada.save("The office plants are watered on Mondays.", namespace="shared")
    assert recalled(ada, TASK, namespace="projects/heron") == [rule]
    for filler in ("ok, looks good, go ahead", "commit and push please", "can you try that again?", "👍", "do 1 and 3"):
        assert recalled(ada, filler, namespace="projects/heron") == []


@pytest.mark.parametrize("place", [{"namespace": "projects/crane"}, {"tags": ["project:crane"]}])
def test_another_projects_rules_stay_out(ada, place):
    rule = ada.save(RULE, content_type="decision", **place)
    ada.save("Write a contract test for each new HTTP endpoint.", content_type="preference", **place)
    assert recalled(ada, TASK, namespace="projects/heron") == []
    assert ada.ok("memory_context", query=TASK, namespace="projects/heron")["ids"] == []
    assert len(recalled(ada, TASK, namespace="projects/crane")) == 2
    assert recalled(ada, TASK) == [rule]


def test_what_is_hidden_retired_or_from_this_conversation_stays_out(ada, ben):
    ben.save(RULE, content_type="decision")
    ada.ok("memory_forget", id=ada.save(RULE, content_type="decision"))
    ada.save(f"Task: {TASK}", content_type="handoff", tags=["captured"])
    own = ada.save(f"{RULE} Refunds too.", session="s1")
    assert (recalled(ada, TASK, session="s1"), recalled(ada, TASK, session="s2")) == ([], [own])


def test_a_long_record_comes_with_its_decision_in_a_prompt_and_in_a_primer(ada):
    context = "Clients retry their calls to our HTTP endpoints, and some customers were charged twice. " * 15
    ada.save(f"# API rules\n\n## Context\n\n{context}\n\n## Decision\n\n{RULE}\n", content_type="decision")
    assert RULE in ada.api("POST", "/recall", {"queries": TASK})["results"][0]["snippet"]
    assert RULE in ada.ok("memory_context")["text"]
    assert RULE in ada.ok("memory_context", query=TASK)["text"].partition("Matches for the task")[2]
