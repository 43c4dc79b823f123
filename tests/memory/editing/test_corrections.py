from itertools import permutations

import pytest

from memhold.memory.reading.get import HISTORY_LENGTH

VALUES = [("2025-01-01", "Leeds"), ("2025-03-01", "York"), ("2025-05-01", "Leeds")]
TRUE_ON = {
    "2024-12-31": [],
    "2025-01-01": ["Leeds"],
    "2025-02-28": ["Leeds"],
    "2025-03-01": ["York"],
    "2025-04-30": ["York"],
    "2025-05-01": ["Leeds"],
    None: ["Leeds"],
}


def offices(agent, as_of=None, **filters):
    """Search and the timeline select by different code, so both are asked."""
    filters |= {"as_of": as_of} if as_of else {}
    found = agent.ok("memory_search", query="office", **filters)["results"]
    assert {hit["id"] for hit in found} == set(agent.timeline(**filters))
    return [hit["snippet"].split()[-1] for hit in found]


def test_a_superseded_fact_leaves_search_and_stays_in_history(ada):
    leeds = ada.save("office is in Leeds", occurred_at="2025-01-01")
    saved = ada.ok("memory_save", content="office is in York", supersedes=[leeds])
    assert (saved["superseded"], saved["conflicts"]) == ([leeds], [])
    assert offices(ada) == ["York"]
    assert offices(ada, "2025-06-01") == ["Leeds"]
    assert sorted(offices(ada, include_superseded=True)) == ["Leeds", "York"]
    old = ada.ok("memory_get", id=leeds)
    assert (old["state"], old["superseded_by"], old["content"]) == ("superseded", saved["id"], "office is in Leeds")


def test_a_value_that_changes_and_changes_back_is_right_at_every_as_of(ada):
    ids = []
    for day, city in VALUES:
        ids.append(ada.save(f"office is in {city}", occurred_at=day, supersedes=ids[-1:]))
    assert {day: offices(ada, day) for day in TRUE_ON} == TRUE_ON
    for memory_id in ids:
        chain = ada.ok("memory_get", id=memory_id)["chain"]
        assert [entry["id"] for entry in chain] == ids
    assert [entry["valid_until"] for entry in chain] == ["2025-03-01T00:00:00Z", "2025-05-01T00:00:00Z", None]


@pytest.mark.parametrize("order", list(permutations(VALUES)))
def test_a_key_is_right_at_every_as_of_in_whatever_order_its_values_arrive(ada, order):
    # The first and last values are the same text, and a dated repeat must not swallow either.
    for day, city in order:
        ada.save(f"office is in {city}", occurred_at=day, key="office")
    assert {day: offices(ada, day) for day in TRUE_ON} == TRUE_ON


def test_a_late_value_says_that_it_became_history(ada):
    york = ada.save("office is in York", key="office")
    reply = ada.call("memory_save", content="office is in Leeds", key="office", occurred_at="2025-01-01")
    assert f"supersedes=[{york}]" in reply.text
    assert ada.ok("memory_get", id=reply.data["id"])["superseded_by"] == york
    replayed = ada.ok("memory_save", content="office is in Leeds", key="office", occurred_at="2025-01-01")
    assert (replayed["id"], replayed["status"]) == (reply.data["id"], "duplicate")
    assert ada.save("office is in York", key="office") == york


def test_a_correction_dated_back_ends_everything_that_it_overlaps(ada):
    leeds = ada.save("office is in Leeds", occurred_at="2025-01-01")
    york = ada.save("office is in York", occurred_at="2025-05-01", supersedes=[leeds])
    ada.save("office is in Hull", occurred_at="2025-03-01", supersedes=[york])
    days = ("2025-02-01", "2025-04-01", "2025-06-01", None)
    assert [offices(ada, day) for day in days] == [["Leeds"], ["Hull"], ["Hull"], ["Hull"]]


def test_one_save_supersedes_several_and_a_lone_id_is_accepted(ada):
    old = [ada.save("office is in Leeds"), ada.save("office is in Hull")]
    york = ada.save("office is in York", supersedes=old)
    assert ada.ok("memory_get", id=york)["supersedes"] == old
    ada.save("office is in Bath", supersedes=york)
    assert offices(ada) == ["Bath"]


def test_a_key_replaces_only_within_its_namespace(ada):
    private = ada.save("office is in Hull", key="office")
    ada.save("office is in Leeds", key="office", namespace="shared")
    shared = ada.save("office is in York", key="office", namespace="shared")
    assert ada.timeline() == [shared, private]


def test_a_correction_keeps_the_key_type_and_pin_unless_it_says_otherwise(ada):
    leeds = ada.save("office is in Leeds", key="office", content_type="decision")
    ada.ok("memory_pin", id=leeds)
    york = ada.ok("memory_get", id=ada.save("office is in York", supersedes=[leeds]))
    assert (york["key"], york["content_type"], york["pinned"]) == ("office", "decision", True)
    bath = ada.save("office is in Bath", key="office", content_type="note")
    assert ada.timeline(content_type="note") == ada.timeline() == [bath]


def test_a_retry_adds_nothing_and_a_rival_correction_is_refused(ada, ben):
    leeds = ada.save("office is in Leeds", namespace="shared")
    york = ada.save("office is in York", supersedes=[leeds])
    again = ada.ok("memory_save", content="office is in York", supersedes=[leeds])
    assert (again["id"], again["status"]) == (york, "duplicate")
    assert f"Supersede #{york} instead" in ben.refused("memory_save", content="office is in Hull", supersedes=[leeds])
    assert offices(ben) == ["York"]


def test_of_two_edits_of_one_revision_one_wins_and_the_retry_adds_nothing(ada, ben):
    edit = {"id": ada.save("office is in Leeds", namespace="shared"), "expected_revision": 1}
    ada.ok("memory_update", content="office is in York", **edit)
    for agent, city in ((ben, "Hull"), (ada, "York")):
        assert "at revision 2" in agent.refused("memory_update", content=f"office is in {city}", **edit)
    assert ada.ok("memory_get", id=edit["id"])["revision"] == 2


@pytest.mark.parametrize("level", ["read", "propose"])
def test_superseding_needs_write_access(team, ada, ben, level):
    leeds = ada.save("office is in Leeds", namespace="shared", key="office")
    team.grant("user:ben", "shared", level)
    keyed = {"key": "office", "namespace": "shared"}
    for how in ({"supersedes": [leeds]}, keyed, keyed | {"occurred_at": "2020-01-01"}):
        reply = ben.call("memory_save", content="office is in York", **how)
        assert reply.error if level == "read" else reply.data["status"] == "proposed"
    assert ada.timeline(include_superseded=True) == ada.timeline() == [leeds]


def test_a_correction_can_be_undone(ada):
    leeds = ada.save("office is in Leeds", key="office")
    ada.save("office is in York", key="office")
    ada.ok("memory_update", id=leeds, restore=True)
    assert offices(ada) == ["Leeds"]


def test_a_decision_shows_the_trail_of_evidence_behind_it(ada):
    decision = ada.save("Use a queue for exports.", content_type="decision")
    finding, log = ada.save("Exports time out under load."), ada.save("Gateway log of the outage.")
    ada.ok("memory_link", source_id=finding, target_id=decision, relation="supports")
    ada.ok("memory_link", source_id=log, target_id=finding, relation="supports")
    reply = ada.call("memory_get", id=decision)
    assert [(entry["id"], entry["via"]) for entry in reply.data["links"]] == [(finding, decision), (log, finding)]
    assert f"#{log} supports #{finding}" in reply.text


def test_superseding_across_namespaces_is_refused_with_a_call_that_works(ada):
    leeds, york = ada.save("office is in Leeds", namespace="shared"), ada.save("office is in York")
    assert "memory_save" in ada.refused("profile_update", content="office is in York", supersedes=[leeds])
    assert "namespace=shared" in ada.refused("memory_update", id=york, supersedes=[leeds])
    assert ada.ok("memory_update", id=york, supersedes=[leeds], namespace="shared")["superseded"] == [leeds]


def test_a_history_reaches_past_any_number_of_hidden_revisions(ada, ben):
    note = ada.save("first", namespace="shared")
    for number in range(HISTORY_LENGTH):
        ada.ok("memory_update", id=note, content=f"draft {number}", namespace="users/ada")
    ada.ok("memory_update", id=note, namespace="shared")
    assert [entry["revision"] for entry in ben.ok("memory_get", id=note, history=True)["history"]] == [
        HISTORY_LENGTH + 2,
        1,
    ]
