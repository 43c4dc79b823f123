from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from memhold.clock import DAY
from memhold.memory.upkeep import sweep
from tests.support.upkeep import follow


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days, minutes=1)).isoformat()


def ids(entries):
    return [entry["id"] for entry in entries]


@pytest.mark.parametrize(
    ("kind", "days"), [("note", 60), ("handoff", 30), ("observation", 90), ("research", 90), ("project", 120)]
)
def test_a_type_fades_at_its_half_life(ada, kind, days):
    faded, soon, _ = (ada.save(f"Item {age}", content_type=kind, occurred_at=ago(age)) for age in (days, days - 2, 1))
    preview = ada.ok("memory_sweep")
    assert (ids(preview["faded"]), ids(preview["fading"])) == ([faded], [soon])
    assert preview["faded"][0]["strength"] == 0.5
    assert len(ada.timeline()) == 3


def test_lasting_types_and_pinned_memories_never_fade(ada):
    for kind in ("decision", "preference", "antipattern"):
        ada.save(kind, content_type=kind, occurred_at="2001-01-01")
    pinned = ada.save("pinned", occurred_at="2001-01-01")
    ada.ok("memory_pin", id=pinned)
    assert ada.ok("memory_sweep", dry_run=False)["archived"] == []
    assert ada.ok("memory_get", id=pinned)["fades_at"] is None


def test_use_lengthens_a_half_life_up_to_triple_and_a_search_hit_is_no_use(ada):
    note = ada.save("The van is green.", occurred_at=ago(63))
    assert ada.search("van") == ids(ada.ok("memory_sweep")["faded"]) == [note]
    lives = [ada.ok("memory_get", id=note)["half_life_days"] for _ in range(23)]
    assert lives[:3] == [60, 66, 72] and lives[-3:] == [180] * 3
    assert ada.ok("memory_sweep")["faded_total"] == 0


def test_a_sweep_archives_reversibly_and_what_comes_back_starts_afresh(ada, ben):
    gone, kept = (ada.save(text, namespace="shared", occurred_at=ago(99)) for text in ("The van is green.", "Lunch."))
    private = ben.save("Mine.", occurred_at=ago(99))
    assert ada.ok("memory_sweep", keep=[kept])["faded_total"] == 1
    reply = ada.call("memory_sweep", dry_run=False, keep=[kept])
    assert reply.data["archived"] == [gone]
    assert gone not in ada.search("van") and set(ben.timeline()) == {kept, private}
    assert ada.api("GET", "/report")["sweeps"][0]["batch"] == reply.data["batch"]
    undo = reply.text.partition("back: ")[2].partition(".\n")[0].rstrip(".")
    assert follow(ada, undo)["restored"] == [gone]
    assert ada.search("van")[0] == gone
    assert ids(ada.ok("memory_sweep")["faded"]) == [kept]
    assert "Nothing that you may bring back" in ada.refused("memory_sweep", undo=reply.data["batch"])


def test_a_sweep_keeps_to_where_the_caller_may_write(team, ada, ben):
    note = ada.save("Lunch.", namespace="shared", occurred_at=ago(99))
    team.grant("user:ben", "shared", "propose")
    assert ben.ok("memory_sweep", dry_run=False)["archived"] == []
    assert "write" in ben.refused("memory_sweep", dry_run=False, namespace="shared")
    assert ids(ben.api("GET", "/fading")["faded"]) == [note]
    ben.refused("memory_sweep", undo=ada.ok("memory_sweep", dry_run=False)["batch"])


def test_a_large_sweep_goes_in_steps(ada, monkeypatch):
    monkeypatch.setattr(sweep, "archive", partial(sweep.archive, most=2))
    notes = [ada.save(f"Item {age}", occurred_at=ago(age)) for age in (70, 80, 90)]
    first = ada.call("memory_sweep", dry_run=False)
    assert first.data["archived"] == notes[1:] and "call again" in first.text
    assert ada.ok("memory_sweep", dry_run=False)["archived"] == notes[:1]


def test_undoing_a_sweep_leaves_a_key_with_its_new_holder(ada):
    ada.save("office is in Leeds", key="office", occurred_at=ago(99))
    batch = ada.ok("memory_sweep", dry_run=False)["batch"]
    york = ada.save("office is in York", key="office")
    assert "came back as history" in ada.call("memory_sweep", undo=batch).text
    assert ada.timeline() == [york]


def test_an_expiry_is_announced_and_takes_effect_without_a_sweep(own_server):
    ada = own_server.team().agent("ada-code", "ada")
    freeze = ada.save("Deploys are frozen.", content_type="decision", expires_at="3d")
    assert ids(ada.ok("memory_sweep")["expiring"]) == [freeze]
    own_server.clock.advance(4 * DAY)
    assert ada.search("deploys") == []
    assert ada.search("deploys", as_of="2d") == [freeze]
    ada.ok("memory_update", id=freeze, restore=True)
    assert ada.search("deploys") == [freeze]


def test_a_memory_dated_in_the_future_has_not_begun_to_fade(ada):
    memory = ada.ok("memory_get", id=ada.save("Far off.", occurred_at="2999-12-01"))
    assert (memory["strength"], memory["fades_at"]) == (1, "3000-01-30T00:00:00Z")


def test_an_agent_has_one_voice_and_feedback_is_bounded(team, ada):
    note = ada.save("The van is green.", namespace="shared")
    for _ in range(3):
        judged = ada.ok("memory_feedback", id=note, verdict="helpful")
    assert (judged["helpful"], judged["half_life_days"]) == (1, 66)
    judged = team.agent("ada-code", "ada").ok("memory_feedback", id=note, verdict="Outdated")
    assert (judged["helpful"], judged["outdated"], judged["half_life_days"]) == (0, 1, 45)
    for number in range(4):
        judged = team.agent(f"bot{number}").ok("memory_feedback", id=note, verdict="wrong")
    assert (judged["wrong"], judged["half_life_days"]) == (4, 30)
    assert ada.ok("memory_feedback", id=note, verdict="withdraw")["outdated"] == 0
    assert ada.search("van") == [note]
    assert 'feedback="4 wrong"' in ada.call("memory_get", id=note).text


def test_complaints_lapse_when_the_text_changes(ada):
    note = ada.save("The van is green.")
    ada.ok("memory_feedback", id=note, verdict="wrong")
    ada.ok("memory_update", id=note, tags=["fleet"])
    assert ada.ok("memory_get", id=note)["feedback"]["wrong"] == 1
    ada.ok("memory_update", id=note, content="The van is blue.")
    assert ada.ok("memory_get", id=note)["feedback"]["wrong"] == 0


def test_feedback_is_refused_to_a_read_only_key_and_for_an_unknown_verdict(team, ada):
    note = ada.save("The van is green.")
    reader = team.agent("ada-code", "ada", read_only=True)
    reader.refused("memory_feedback", id=note, verdict="wrong")
    assert "helpful" in ada.refused("memory_feedback", id=note, verdict="great")
    assert not any(ada.ok("memory_get", id=note)["feedback"].values())


def test_age_and_feedback_settle_a_tie(ada):
    """The same text in two namespaces matches equally, though search may fold one under the other."""
    fresh, stale = ada.save("Van one is green."), ada.save("Van one is green.", namespace="shared", occurred_at=ago(99))

    def score(namespace):
        hit = ada.ok("memory_search", query="green van", namespace=namespace)["results"][0]
        assert hit["id"] in (fresh, stale)
        return hit["score"]

    assert score("users/ada") > score("shared")
    ada.ok("memory_feedback", id=stale, verdict="helpful")
    assert score("users/ada") < score("shared")


def test_nothing_pushes_a_clearly_better_match_below_a_worse_one(team, ada):
    better = ada.save("The spare key is under the blue pot.", namespace="shared", occurred_at="2001-01-01")
    worse = ada.save("The spare tyre is in the van.", namespace="shared", content_type="decision")
    ada.ok("memory_pin", id=worse)
    for number in range(8):
        bot = team.agent(f"bot{number}")
        bot.ok("memory_feedback", id=better, verdict="wrong")
        bot.ok("memory_feedback", id=worse, verdict="helpful")
    found = ada.ok("memory_search", query="where is the spare key", explain=True)["results"]
    assert found[0]["id"] == better
    assert all(abs(hit["signals"]["standing"]) <= 0.02 for hit in found)


def test_sweep_and_feedback_on_the_command_line(ada, cli):
    note = ada.save("The van is green.", occurred_at=ago(99))
    assert "1 outdated" in cli.text(ada, "feedback", note, "outdated")
    preview = cli.text(ada, "sweep")
    assert "The van is green." in preview and "--yes" in preview and ada.timeline() == [note]
    undo = cli.text(ada, "sweep", "--yes").partition("memhold ")[2].split()
    assert ada.timeline() == []
    assert cli.json(ada, *undo)["restored"] == ada.timeline() == [note]
    assert "Nothing has faded" in cli.text(ada, "sweep")
