import pytest

from memhold.client.http import Refused
from memhold.clock import DAY
from memhold.memory.core.writer import PART_BYTES
from memhold.memory.upkeep.schedule import Schedule
from memhold.storage.vault import proposals


def bulk(agent, action, path="/bulk", **arguments):
    return agent.client.request("POST", path, {"action": action, **arguments})


def undo(agent, batch):
    return agent.client.request("POST", "/undo", {"batch": batch, "apply": True})


def reasons(reply):
    return {entry["reason"]: entry["ids"] for entry in reply["skipped"]}


def test_a_filter_is_counted_then_forgotten_and_one_undo_brings_all_back(cli, ada, ben):
    place = {"namespace": "shared", "tags": ["scratch"]}
    old = [agent.save(f"Old by {agent.name}", occurred_at="2025-01-01", **place) for agent in (ada, ben)]
    recent, hidden = ada.save("Recent", **place), ben.save("Private", tags=["scratch"], occurred_at="2025-01-01")
    command = ("forget", "--tag", "scratch", "--namespace", "shared", "--before", "2025-06-01")
    assert "Forget 2 memories? Pass --yes" in cli.fails(ada, *command)
    assert "This would forget 2 memories in shared (2)" in cli.text(ada, *command, "--dry-run")
    done = cli.json(ada, *command, "--yes")
    assert (done["count"], done["warnings"]) == (2, ["Written by someone else: 1."])
    assert ben.timeline() == [recent, hidden]
    assert cli.json(ben, "batches")["total"] == 0
    cli.text(ada, "undo", "--batch", done["batch"], "--yes")
    assert sorted(ada.timeline()) == [*old, recent]
    [listed] = cli.json(ada, "batches")["changes"]
    assert (listed["batch"], listed["count"]) == (done["batch"], 2) and listed["undone_by"]


def test_an_empty_or_missing_filter_never_means_everything(cli, ada):
    ada.save("Stays", tags=["a"])
    assert "--all" in cli.fails(ada, "forget", "--yes")
    for option in ("--namespace", "--before", "--author", "--tag", "--file"):
        assert "is empty" in cli.fails(ada, "forget", "--type", "note", option, "", "--yes")
    assert "one id" in cli.fails(ada, "forget", "--tag", "a", "--erase", "--yes")
    for arguments in ({}, {"tags": []}, {"tags": ["a"], "before": ""}):
        with pytest.raises(Refused):
            bulk(ada, "forget", apply=True, **arguments)
    assert ada.timeline() == [1]


def test_only_what_the_preview_counted_is_changed(ada):
    same, edited = ada.save("One", tags=["x"]), ada.save("Two", tags=["x"])
    preview = bulk(ada, "forget", tags=["x"])
    assert (preview["count"], preview["batch"]) == (2, None)
    ada.ok("memory_update", id=edited, content="Two, and worth keeping")
    added = ada.save("Three", tags=["x"])
    done = bulk(ada, "forget", tags=["x"], apply=True, preview=preview["preview"])
    assert [example["id"] for example in done["examples"]] == [same]
    assert reasons(done) == {"saved or changed since the preview": [added, edited]}


def test_moving_tagging_and_pinning_skip_what_they_may_not_change(cli, team, ada, ben):
    own, theirs = ada.save("Mine", tags=["Keep"]), ben.save("Theirs", namespace="projects/api")
    hidden = ben.save("Hidden")
    team.grant("user:ada", "projects/api", "read")
    tagged = cli.json(ada, "tag", "--add", "keep,new", own, theirs, hidden, 99, "--yes")
    assert reasons(tagged) == {"not found": [hidden, 99], "you may not write in projects/api": [theirs]}
    assert cli.json(ada, "pin", "--tag", "new", "--yes")["count"] == 1
    assert reasons(cli.json(ada, "pin", "--tag", "new", "--yes")) == {"nothing to change": [own]}
    assert "may not put memories" in cli.fails(ada, "move", own, "--to", "projects/api", "--yes")
    moved = cli.json(ada, "move", own, "--to", "shared", "--yes")
    assert moved["warnings"][0].startswith("Private until now: 1.")
    cli.text(ada, "tag", "--remove", "KEEP", "--all", "--yes")
    assert [ben.ok("memory_get", id=own)[name] for name in ("tags", "pinned")] == [["new"], True]
    undo(ada, moved["batch"])
    assert own not in ben.timeline()


def test_large_memories_are_changed_in_several_transactions_under_one_batch(ada):
    for number in range(3):
        ada.save(f"{number} " + "." * PART_BYTES)
    done = bulk(ada, "archive", everything=True, apply=True)
    assert len({ada.ok("memory_get", id=number)["updated_at"] for number in (1, 2, 3)}) == 3
    assert ada.client.request("GET", "/bulk", {})["changes"][0]["count"] == 3
    assert undo(ada, done["batch"])["memories"] == 3


def test_proposals_are_approved_or_rejected_together_and_either_is_undone(cli, team, ada):
    reviewer, bot = team.admin(), team.agent("bot")
    target = ada.save("Refunds take five days.", namespace="shared")
    team.grant("agent:bot", "shared", "propose")
    new = [bot.save(text, namespace="shared") for text in ("Lunch is at noon.", "Parking is free.")]
    outdated = bot.ok("memory_update", id=target, content="Refunds take three days.")["proposal"]
    ada.ok("memory_update", id=target, content="Refunds take nine days.")
    assert bulk(bot, "approve", "/bulk/review", everything=True, apply=True)["count"] == 0
    assert reasons(bulk(ada, "reject", "/bulk/review", ids=new, apply=True)) == {"not found": new}

    rejected = cli.json(reviewer, "review", "reject", "--author", "bot", "--yes")
    assert rejected["count"] == 3 and not reviewer.ok("memory_review")["proposals"]
    reviewer.refused("memory_review", action="approve", id=new[0])
    assert undo(ada, rejected["batch"])["proposals"] == 0
    assert "rejection of 3 proposals" in cli.text(reviewer, "undo", "--batch", rejected["batch"], "--yes")

    approved = cli.json(reviewer, "review", "approve", "--all", "--yes")
    assert reasons(approved) == {"its memory has changed since it was proposed": [outdated]}
    assert sorted(ada.timeline()) == [target, *new]
    undo(reviewer, approved["batch"])
    assert ada.timeline() == [target]


def test_a_rejected_proposal_is_erased_with_its_namespace_or_deleted_in_time(own_server):
    team, services = own_server.team(), own_server.runtime.services
    reviewer, bot = team.admin(), team.agent("bot")
    for namespace in ("shared", "projects/api"):
        bot.save("Proposed", namespace=namespace, propose=True)
    bulk(reviewer, "reject", "/bulk/review", everything=True, apply=True)

    def held():
        with services.store.vault(team.id).read() as tx:
            return proposals.namespaces(tx)

    reviewer.client.request("POST", "/erase", {"namespace": "shared"})
    for days, left in ((2, ["projects/api"]), (29, [])):
        own_server.clock.advance(days * DAY)
        Schedule(services).run_due()
        assert held() == left
