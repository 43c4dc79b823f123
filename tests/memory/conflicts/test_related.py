import pytest

from tests.support.console import press
from tests.support.laptops import Laptop, acting_as
from tests.support.sign_in import join

PROJECT = "projects/heron"
RECORD = """# 7. Keep orders in PostgreSQL

## Context

Orders, invoices and stock levels have to change together, and finance runs reports across all three at the end of each
month. The prototype kept them in JSON files, which lost two orders when a write was cut short. We compared a document
store with a relational database, and asked the support team which of them it could run without outside help.

## Decision

We will store all orders in one PostgreSQL database.

## Consequences

Every change of the schema needs a migration.
"""
CONTRADICTION = "Customer orders are moving to MongoDB, since their shape keeps changing."


@pytest.fixture
def record(ben):
    return ben.save(RECORD, content_type="decision", namespace=PROJECT)


def related(agent, content=CONTRADICTION, **fields):
    return [memory["id"] for memory in agent.ok("memory_save", content=content, **fields)["related"]]


def test_a_save_shows_the_decision_with_the_call_that_supersedes_it(ada, record):
    reply = ada.call("memory_save", content=CONTRADICTION, namespace=PROJECT)
    saved, (other,) = reply.data["id"], reply.data["related"]
    assert other["id"] == record and "We will store all orders in one PostgreSQL database." in other["snippet"]
    assert other["settle"] == f"memory_update(id={saved}, supersedes=[{record}])"
    assert other["settle"] in reply.text and other["report"] in reply.text
    ada.ok("memory_update", id=saved, supersedes=[record])
    assert related(ada, "Customer orders will live in DynamoDB.", namespace=PROJECT) == [saved]


def test_only_standing_memories_of_this_project_that_the_caller_may_read_count(team, ada, ben, record):
    assert related(ada, "The office plants are watered on Mondays.", namespace=PROJECT) == []
    assert related(ada, namespace="projects/crane") == related(ada, tags=["project:crane"]) == []
    assert related(ada, "Half the orders are moved to MongoDB", content_type="handoff") == []
    team.grant("user:ada", PROJECT, "none")
    assert related(ada, "From May, orders are stored in a MongoDB database.") == []
    ben.save(RECORD, content_type="decision", tags=["project:crane"])
    assert related(ben, namespace=PROJECT) == [record]


def test_a_preference_is_found_without_a_word_in_common(ada):
    tabs = ada.ok("profile_update", content="Always indent code with tabs.")["id"]
    assert [each["id"] for each in ada.ok("profile_update", content="Four spaces of indentation.")["related"]] == [tabs]


def test_a_proposal_is_told_how_to_supersede(ada, record):
    (other,) = ada.ok("memory_save", content=CONTRADICTION, namespace=PROJECT, propose=True)["related"]
    assert (other["settle"], other["report"]) == (f"memory_save(content=TEXT, supersedes=[{record}])", None)


def test_without_the_model_keywords_find_it(server, ada, record):
    ada.settle()
    embedder = server.runtime.services.search.embedder
    model, embedder.model = embedder.model, None
    try:
        assert related(ada, "Orders are no longer stored in PostgreSQL.", namespace=PROJECT) == [record]
        assert related(ada, "The office plants are watered each month.", namespace=PROJECT) == []
    finally:
        embedder.model = model


def test_a_reported_conflict_waits_for_a_person(team, ada, record):
    saved = ada.save(CONTRADICTION, namespace=PROJECT)
    assert team.agent("reader", "rae", read_only=True).refused("memory_review", action="report", ids=[record, saved])
    assert "two" in ada.refused("memory_review", action="report", ids=[record])
    ada.ok("memory_review", action="report", ids=[record, saved])
    (hint,) = ada.ok("memory_check_contradictions", id=saved)["conflicts"]
    assert (hint["id"], hint["reason"]) == (record, "reported") and "We will store all orders" in hint["snippet"]
    browser = join(team, "cy")
    assert "Reported as contradicting" in browser.get("/inbox/conflicts").text
    press(browser, "Both are true")
    assert "both true" in ada.refused("memory_review", action="report", ids=[record, saved])
    assert related(ada, namespace=PROJECT) == []


def test_a_synced_document_is_shown_with_its_file_and_no_call_to_supersede_it(tmp_path, ada):
    laptop = Laptop(tmp_path, **acting_as(ada))
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/storage.md").write_text("# Storage\n\nAll customer orders are kept in one PostgreSQL database.\n")
    assert laptop.memhold("sync", tmp_path / "docs", "--namespace", PROJECT).returncode == 0
    reply = ada.call("memory_save", content=CONTRADICTION, namespace=PROJECT)
    (other,) = reply.data["related"]
    assert other["path"].endswith("storage.md") and other["settle"] is None and "change that file" in reply.text
