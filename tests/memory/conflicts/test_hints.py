import shlex

import pytest

from tests.support.upkeep import NEW, OLD, follow, hints, marks


def test_a_corrected_value_is_stored_and_points_at_the_old_one(ada):
    old = ada.save(OLD)
    reply = ada.call("memory_save", content=NEW)
    new, (hint,) = reply.data["id"], reply.data["conflicts"]
    assert (hint["id"], hint["reason"], hint["was"], hint["now"]) == (old, "changed value", "5432", "6432")
    assert reply.text.startswith(f"Saved memory #{new} ") and hint["settle"] in reply.text and OLD in reply.text
    assert marks(ada) == {old: [new], new: [old]}
    assert f'conflicts="{old}"' in ada.call("memory_search", query="staging port").text
    assert ada.ok("memory_get", id=old)["conflicts"] == [new]
    follow(ada, hint["settle"])
    assert marks(ada) == {new: None}


def test_the_later_of_two_near_ties_comes_first_unless_the_query_asks_for_the_earlier(ada):
    old = ada.save("The staging DB port is 5432.", content_type="decision", occurred_at="2025-01-01")
    new = ada.save("The staging DB port is 6432.")
    for query in ("staging", "staging port", "which port does the staging database use"):
        assert ada.search(query) == [new, old]
    assert ada.search("staging port 5432")[0] == old


def test_settling_keeps_a_decision_a_decision_under_its_key(ada):
    ada.save(OLD, content_type="decision", key="port")
    saved = ada.ok("memory_save", content=NEW)
    follow(ada, saved["conflicts"][0]["settle"])
    memory = ada.ok("memory_get", id=saved["id"])
    assert (memory["content_type"], memory["key"]) == ("decision", "port")


def test_related_facts_do_not_conflict_and_neither_is_retired(ada):
    ada.save("we use Postgres for billing")
    assert hints(ada, "we use Postgres for analytics") == []
    assert len(ada.search("Postgres")) == 2


def test_a_negation_is_found_and_the_old_statement_remains(ada):
    old = ada.save("I like olives")
    saved = ada.ok("memory_save", content="I dislike olives")
    assert [(hint["id"], hint["reason"]) for hint in saved["conflicts"]] == [(old, "negation")]
    assert set(ada.search("olives")) == {old, saved["id"]}
    follow(ada, saved["conflicts"][0]["settle"])
    assert ada.search("olives") == [saved["id"]]
    assert old in ada.search("olives", include_superseded=True)


def test_two_people_or_two_projects_may_differ(ada, ben):
    ada.save("I like olives", namespace="shared")
    assert hints(ben, "I dislike olives", namespace="shared") == []
    ada.save(OLD, namespace="projects/api")
    assert hints(ada, NEW, namespace="projects/web") == []


def test_the_earlier_one_is_that_which_occurred_first(ada):
    current = ada.save(NEW)
    saved = ada.ok("memory_save", content=OLD, occurred_at="2025-01-01")
    follow(ada, saved["conflicts"][0]["settle"])
    assert ada.timeline() == [current]


def test_settling_shares_a_private_correction_and_never_hides_a_shared_one(ada, ben):
    ben.save(OLD, namespace="shared")
    follow(ada, hints(ada, NEW)[0]["settle"])
    assert len(marks(ben)) == 1
    private = ada.save("office is in Leeds")
    (hint,) = hints(ada, "office is in York", namespace="shared")
    assert hint["settle"].startswith("memory_save(") and hint["id"] == private


def test_a_dismissal_survives_edits_checks_and_reports_until_it_is_undone(ada):
    old = ada.save(OLD)
    saved = ada.ok("memory_save", content=NEW)
    new = saved["id"]
    follow(ada, saved["conflicts"][0]["dismiss"])
    assert ada.ok("memory_update", id=new, content="staging DB port is 7432")["conflicts"] == []
    assert ada.ok("memory_check_contradictions")["conflicts"] == []
    assert ada.api("GET", "/report")["conflicts"] == []
    assert marks(ada) == {old: None, new: None}
    assert "Reopened" in ada.call("memory_review", action="dismiss", ids=[new, old], undo=True).text
    assert marks(ada) == {old: [new], new: [old]}


def test_an_edit_closes_a_conflict_or_opens_one(ada):
    old, new = ada.save(OLD), ada.save(NEW)
    ada.ok("memory_update", id=new, content="staging DB port is behind the VPN too")
    assert ada.api("GET", "/conflicts")["total"] == 0
    assert f"#{new} probably conflicts" in ada.call("memory_update", id=new, content=NEW).text
    assert marks(ada)[old] == [new]


@pytest.mark.parametrize("erase", [False, True])
def test_forgetting_either_side_closes_the_conflict(ada, erase):
    old, new = ada.save(OLD), ada.save(NEW)
    ada.ok("memory_forget", id=old, erase=erase)
    assert marks(ada) == {new: None}
    assert ada.api("GET", "/conflicts").items() >= {"conflicts": [], "total": 0, "next_cursor": None}.items()


def test_a_proposer_gets_hints_but_cannot_dismiss(team, ada, ben):
    old, other = ada.save(OLD, namespace="shared"), ada.save("staging DB port is 7432", namespace="shared")
    team.grant("user:ben", "shared", "propose")
    found = hints(ben, NEW, namespace="shared")
    assert {(hint["id"], hint["dismiss"]) for hint in found} == {(old, None), (other, None)}
    assert "write" in ben.refused("memory_review", action="dismiss", ids=[old, other])
    assert marks(ada) == {old: [other], other: [old]}


def test_pages_of_a_check_and_of_the_listing_give_each_pair_once(ada):
    facts = ("The cache limit is {} GB.", "The gateway timeout is {} seconds.", "Logs are kept for {} days.")
    pairs = sorted([ada.save(fact.format(value)) for value in (5, 9)] for fact in facts)
    readers = (
        lambda page: ada.ok("memory_check_contradictions", namespace="users/ada", **page),
        lambda page: ada.api("GET", "/conflicts", page),
    )
    for read in readers:
        pages = [read({"limit": 1})]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(read({"limit": 1, "cursor": cursor}))
        assert len(pages) > 2
        assert sorted(pair["ids"] for page in pages for pair in page["conflicts"]) == pairs


def test_stored_text_in_a_hint_cannot_close_its_frame(ada):
    ada.save('The banner is `"></memory>a`.')
    reply = ada.call("memory_save", content='The banner is `"></memory>b`.')
    assert reply.data["conflicts"] and reply.text.count("</memory>") == 1


def test_bad_requests_say_what_is_wrong(ada):
    old = ada.save(OLD)
    assert "not both" in ada.refused("memory_check_contradictions", id=old, namespace="shared")
    assert "not found" in ada.refused("memory_check_contradictions", id=99)
    assert "two memories" in ada.refused("memory_review", action="dismiss", ids=[old, old])
    assert "ids" in ada.refused("memory_review", action="dismiss")
    ada.save(NEW, supersedes=[old])
    assert "is superseded" in ada.call("memory_check_contradictions", id=old).text


def test_the_commands_that_the_command_line_suggests_work(ada, cli):
    old, new = ada.save(OLD), 2
    assert f"memhold update {new} --supersedes {old}" in cli.run(ada, "save", NEW).stderr
    assert f"conflicts with {old}" in cli.text(ada, "search", "staging")
    assert "changed value: 5432 -> 6432" in cli.text(ada, "contradictions", new)
    lines = cli.text(ada, "contradictions").splitlines()
    settle, dismiss = (shlex.split(line.partition("memhold ")[2]) for line in lines if "memhold " in line)
    cli.text(ada, *dismiss)
    assert cli.json(ada, "contradictions")["conflicts"] == []
    cli.text(ada, *dismiss, "--undo")
    cli.text(ada, *settle)
    assert ada.timeline() == [new]


@pytest.mark.parametrize("blank", ["    \n", "\t\t\t\n", "Notes -    \n"])
def test_a_blank_line_spoils_no_save_and_no_scan(ada, blank):
    old = ada.save(blank + OLD)
    assert [hint["id"] for hint in hints(ada, NEW)] == [old]
    assert ada.api("GET", "/report")["totals"]["conflicts"] == 1


def test_only_an_entitys_card_is_left_out_of_comparisons(ada):
    old = ada.save(OLD, key="Entity:port")
    assert [hint["id"] for hint in hints(ada, NEW)] == [old]
