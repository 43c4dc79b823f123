import shlex

import pytest

from memhold.memory.conflicts import hints
from tests.support.upkeep import COPIES, NEW, OLD, follow, report


def test_an_empty_vault_passes_a_strict_report(ada, cli):
    assert "Nothing needs attention" in cli.text(ada, "report", "--strict")


def test_a_cluster_is_handed_over_and_merging_keeps_one_and_can_be_undone(ada):
    copies = [ada.save(text) for text in COPIES]
    other = ada.save("The van is green.")
    (cluster,) = report(ada)["duplicates"]
    assert cluster["ids"] == copies[::-1] and len(ada.timeline()) == 4
    assert ada.api("GET", "/duplicates")["clusters"] == [cluster]
    follow(ada, cluster["merge"])
    assert ada.timeline() == [other, copies[-1]] and report(ada)["ok"]
    ada.ok("memory_update", id=copies[0], restore=True)
    assert report(ada)["duplicates"][0]["ids"] == [copies[-1], copies[0]]


@pytest.mark.parametrize(
    "texts",
    [
        ("we use Postgres for billing", "we use Postgres for analytics"),
        ("Deployed build 881 to staging.", "Deployed build 902 to staging."),
        ("Restart the staging cluster on Mondays.", "Restart the production cluster on Mondays."),
        (OLD, NEW),
    ],
)
def test_look_alikes_that_differ_in_substance_are_no_duplicates(ada, texts):
    for text in texts:
        ada.save(text)
    assert report(ada)["duplicates"] == []


def test_a_dismissed_cluster_is_not_listed_again(ada):
    copies = [ada.save(text) for text in COPIES]
    ada.api("POST", "/conflicts/dismiss", {"ids": copies})
    assert report(ada)["ok"]
    ada.api("POST", "/conflicts/dismiss", {"ids": copies, "undo": True})
    assert report(ada)["duplicates"][0]["size"] == 3


def test_a_sentence_sent_again_by_many_sessions_is_one_memory_and_gains_no_trust(ada):
    assert {ada.save(COPIES[0], session=f"session {number}") for number in range(100)} == set(ada.timeline()) == {1}
    memory = ada.ok("memory_get", id=1)
    assert (memory["revision"], memory["half_life_days"]) == (1, 60)


def test_it_finds_conflicts_that_no_save_saw(ada, monkeypatch):
    monkeypatch.setattr(hints, "conflicts_of", lambda *_, **__: [])
    pair = [ada.save(OLD), ada.save(NEW)]
    assert ada.api("GET", "/conflicts")["total"] == 0
    assert [conflict["ids"] for conflict in report(ada)["conflicts"]] == [pair]


def test_an_unused_decision_counts_against_a_report_after_a_month(ada):
    recent = ada.save("Use a queue for exports.", content_type="decision")
    assert report(ada)["ok"]
    idle = ada.save("The van is green.", content_type="decision", occurred_at="2025-01-01")
    found = report(ada)
    assert [entry["id"] for entry in found["unused_decisions"]] == [idle, recent] and found["findings"] == 1
    ada.ok("memory_get", id=idle)
    assert report(ada)["ok"]


def test_a_link_to_a_retired_memory_names_its_replacement(ada):
    plan, old = ada.save("Move the reports job."), ada.save(OLD)
    ada.ok("memory_link", source_id=plan, target_id=old)
    new = ada.save(NEW, supersedes=[old])
    (link,) = report(ada)["stale_links"]
    assert (link["source_id"], link["retired_id"], link["state"], link["replaced_by"]) == (plan, old, "superseded", new)


def test_it_gives_the_share_of_searches_that_found_nothing(ada, cli):
    ada.save(OLD)
    ada.search("staging port", tags=["absent"])
    for _ in range(3):
        ada.search("staging port")
    assert report(ada)["searches"] == {"days": 30, "total": 4, "empty": 1, "weak": 0, "empty_share": 0.25}
    assert "25% found nothing" in cli.text(ada, "report")


def test_the_command_lists_every_kind_and_strict_fails(ada, cli):
    old, _ = ada.save(OLD), ada.save(NEW)
    copies = [ada.save(text, namespace="shared") for text in COPIES]
    decision = ada.save("Use a queue\x1b[31m.", content_type="decision", occurred_at="2025-01-01")
    gone = ada.save("Lunch.")
    ada.ok("memory_link", source_id=decision, target_id=gone)
    ada.ok("memory_forget", id=gone)
    ada.ok("memory_feedback", id=old, verdict="wrong")
    ada.settle()
    text = cli.text(ada, "report")
    for heading in ("Open conflicts", "near-duplicates", "nobody has used", "retired memories", "wrong or outdated"):
        assert f"{heading} (1)" in text
    assert "\x1b" not in text
    assert "need attention: 5" in cli.fails(ada, "report", "--strict")
    cli.text(ada, *shlex.split(text.partition("To merge: memhold ")[2].splitlines()[0]))
    assert ada.timeline(namespace="shared") == copies[-1:]
    assert cli.json(ada, "report", "--strict", "-n", "shared")["ok"]


def test_clusters_can_be_read_while_the_vault_takes_no_writes(server, team, ada):
    ada.save("The van is green.")
    ada.settle()
    with server.runtime.services.store.vault(team.id).write():
        assert ada.api("GET", "/duplicates")["unchecked"] == 1
