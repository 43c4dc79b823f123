import pytest

from memhold.memory.core.projects import look_alikes
from tests.support.console import press
from tests.support.sign_in import join

TEAM_KINDS = ["decision", "correction", "fix"]


def capture(agent, text, content_type="decision", project="heron"):
    return agent.save(text, content_type=content_type, tags=["captured", f"project:{project}"])


def listed(agent, **filters):
    return [each["id"] for each in agent.api("GET", "/captures", filters)["captures"]]


def share(agent, *ids):
    return agent.api("POST", "/captures/share", {"ids": ids})


def statuses(reply):
    return [outcome["status"] for outcome in reply["outcomes"]]


@pytest.mark.parametrize(
    ("policy", "file", "level", "shared", "propose"),
    [
        ({}, {}, "write", [], False),
        ({}, {"share": ["fix"]}, "write", ["fix"], False),
        ({"share": TEAM_KINDS}, {}, "write", TEAM_KINDS, False),
        ({"share": TEAM_KINDS}, {"share": []}, "write", [], False),
        ({"share": ["fix", "handoff"], "propose": True}, {}, "write", ["fix"], True),
        ({"share": ["fix"], "propose": True}, {"propose": False}, "write", ["fix"], False),
        ({"share": ["fix"]}, {"propose": False}, "propose", ["fix"], True),
        ({"share": ["fix"]}, {}, "read", [], False),
    ],
)
def test_the_file_overrules_the_policy_within_the_callers_rights(team, ada, policy, file, level, shared, propose):
    team.api("PATCH", "/policy", **policy)
    team.grant("user:ada", "projects/heron", level)
    found = ada.api("POST", "/captures/destination", {"namespace": "projects/heron", **file})
    assert (found["shared"], found["propose"]) == (shared, propose)


def test_only_ones_own_unshared_captures_are_listed(team, ada, ben):
    decision, fix = capture(ada, "Use NATS"), capture(ada, "The lock was stale", "observation", "crane")
    handoff = capture(ada, "Half done", "handoff")
    ada.save("Not a capture", tags=["project:heron"])
    capture(ada, "Known already")
    ben.save("Known already", namespace="projects/heron")
    capture(ben, "Use Kafka")
    ben_cli = team.agent("ben-cli", "ben", manage=True)
    ben_cli.api("PUT", "/grants", {"subject": "user:ada", "namespace": "users/ben", "level": "write"})
    assert listed(ada) == [fix, decision]
    assert (listed(ada, project="heron"), listed(ada, kinds="handoff")) == ([decision], [handoff])
    assert ada.api("GET", "/captures", {"limit": 1})["next_before_id"] == fix
    assert listed(ada, before_id=fix) == [decision]
    assert statuses(share(ada, *listed(ben))) == ["skipped"]


def test_sharing_moves_what_it_can_and_is_undone_as_a_batch(team, ada, ben):
    team.grant("user:ada", "projects/closed", "read")
    ids = [capture(ada, "Use NATS"), capture(ada, "Use Redis", project="closed"), capture(ada, "Odd", project="a b")]
    reply = share(ada, *ids, 999)
    assert statuses(reply) == ["shared", "skipped", "skipped", "skipped"]
    assert ben.ok("memory_get", id=ids[0])["namespace"] == "projects/heron"
    ada.api("POST", "/undo", {"batch": reply["batch"], "apply": True})
    assert ben.ok("memory_timeline")["results"] == []


def test_under_review_sharing_offers_a_copy_once(team, ada, ben):
    team.api("PATCH", "/policy", propose=True)
    assert statuses(share(ada, capture(ada, "Use NATS"))) == ["proposed"]
    assert listed(ada) == [] and ben.ok("memory_timeline")["results"] == []
    admin = team.admin()
    admin.ok("memory_review", action="approve", id=admin.ok("memory_review")["proposals"][0]["id"])
    assert listed(ada) == [] and len(ben.ok("memory_timeline")["results"]) == 1


def test_the_console_sets_the_policy_and_shares_the_ticked_captures(team, ben):
    browser = join(team, "cy", "admin")
    browser.get("/team/policies")
    press(browser, "Save the policies", **{"share-fix": "true"})
    assert team.api("GET", "/policy")["share"] == ["fix"]
    shared = capture(team.agent("cy-code", "cy"), "Use <b>NATS</b>")
    assert "Use <b>NATS</b>" in browser.get("/inbox/captures").text
    press(browser, "Share the ticked")
    assert ben.ok("memory_get", id=shared)["namespace"] == "projects/heron"


def test_a_new_project_is_compared_with_the_readable_ones_only(team, ada, ben):
    ben.save("Invoices are numbered", namespace="projects/billing")
    ben.save("The offer is due", namespace="projects/takeover")
    team.grant("user:ada", "projects/takeover", "none")

    def warnings(namespace):
        return " ".join(ada.ok("memory_save", content="Refunds take five days", namespace=namespace)["warnings"])

    assert "nearly matches projects/billing" in warnings("projects/biling")
    assert warnings("projects/biling") == warnings("projects/billing/api") == warnings("projects/take-over") == ""


@pytest.mark.parametrize(
    ("name", "alike"),
    [("heron_api", "heron-api"), ("herno-api", "heron-api"), ("heron", "heron-api"), ("dcos", "docs"), ("web", None)],
)
def test_names_that_are_nearly_alike(name, alike):
    assert look_alikes(name, ["heron-api", "crane-api", "docs", "wiki"]) == ([alike] if alike else [])
