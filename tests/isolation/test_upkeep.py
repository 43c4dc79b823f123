"""Hints, marks, chains of corrections and reports hold nothing that the caller may not read."""

import json

from tests.support.upkeep import COPIES, NEW, OLD, hints, marks, report


def test_no_hint_comes_from_a_hidden_memory_or_another_tenant(server, ada, ben):
    server.team().agent("ada-code", "ada").save(OLD, namespace="shared")
    ben.save(OLD)
    assert hints(ada, NEW, namespace="shared") == []
    checked = ada.ok("memory_check_contradictions")
    assert checked == {"notice": checked["notice"], "conflicts": [], "checked": 1, "next_cursor": None}


def test_a_conflict_with_a_private_memory_is_marked_for_its_owner_alone(ada, ben):
    shared, private = ada.save(OLD, namespace="shared"), ben.save(NEW)
    assert marks(ben) == {shared: [private], private: [shared]}
    assert marks(ada) == {shared: None}
    assert ada.ok("memory_get", id=shared)["conflicts"] == []
    assert ada.ok("memory_check_contradictions", id=shared)["conflicts"] == []
    assert ada.api("GET", "/conflicts")["total"] == 0
    hidden, absent = (ada.refused("memory_review", action="dismiss", ids=[shared, n]) for n in (private, 99))
    assert hidden.replace(f"#{private}", "#99") == absent


def test_a_revoked_grant_takes_marks_away(team, ada, ben):
    team.grant("*", "ops", "write")
    old, new = ben.save(OLD, namespace="ops"), ben.save(NEW, namespace="shared")
    assert marks(ada)[new] == [old]
    team.grant("user:ada", "ops", "none")
    assert marks(ada) == {new: None} and report(ada)["ok"]


def test_a_chain_ends_where_the_caller_may_not_read(ada, ben):
    first = ben.save("office is in Leeds", namespace="shared")
    second = ben.save("office is in York", supersedes=[first])
    ben.ok("memory_update", id=second, namespace="users/ben")
    ben.save("office is in Hull", supersedes=[second])
    seen = ada.call("memory_get", id=first, history=True)
    assert (seen.data["chain"], seen.data["superseded_by"]) == ([], None)
    assert ada.search("office", include_superseded=True) == [first]
    assert ada.search("office", as_of="2999-01-01") == []
    assert "Save without" in ada.refused("memory_save", content="office is in Bath", supersedes=[first])


def test_a_backdated_correction_changes_nothing_in_a_namespace_that_its_chain_has_left(ada, ben):
    first = ben.save("office is in Leeds", key="office", occurred_at="2025-01-01")
    second = ben.save("office is in York", key="office", occurred_at="2025-05-01")
    ben.ok("memory_update", id=second, namespace="shared")
    before = ben.ok("memory_get", id=first)["revision"]
    late = ada.ok(
        "memory_save", content="office is in Hull", key="office", namespace="shared", occurred_at="2025-03-01"
    )
    ada.save("office is in Bath", supersedes=[second], occurred_at="2025-02-01")
    assert late["superseded"] == [] and ben.ok("memory_get", id=first)["revision"] == before


def test_a_report_is_the_same_whatever_is_hidden_even_from_an_admin(team, ada, ben):
    shared = ada.save(COPIES[0], namespace="shared")
    readers = (ada, team.admin())
    before = [report(reader) for reader in readers]

    private = [ben.save(text) for text in (*COPIES, OLD, NEW)]
    ben.save("Use a queue.", content_type="decision", occurred_at="2025-01-01", expires_at="2d")
    ben.save("Lunch.", occurred_at="2025-01-01")
    ben.ok("memory_sweep", dry_run=False)
    ben.save("Dinner.", occurred_at="2025-01-01")
    ben.ok("memory_link", source_id=shared, target_id=private[0])
    ben.ok("memory_forget", id=private[0])
    ben.ok("memory_feedback", id=private[1], verdict="wrong")
    ben.search("anything", tags=["absent"])
    own = report(ben)
    assert own["findings"] == 5 and own["sweeps"] and "6432" in json.dumps(own)

    assert [report(reader) for reader in readers] == before
    assert "not found" in ada.refused("memory_feedback", id=private[1], verdict="wrong")
