"""Bulk changes, project pages, and the questions and forms around one memory."""

from memhold.auth import principals
from memhold.memory.reading import totals
from memhold.memory.upkeep import worklists
from memhold.schemas.bulk import CountRequest, Total, WorklistRequest
from memhold.server.console.sections.overview import ENTITY_PAGE
from memhold.storage.accounts import tenants
from tests.support.console import links, main_of, press
from tests.support.repositories import Repository


def buttons(page):
    return [button.text for button in main_of(page).find("button")]


def test_ticked_rows_are_moved_after_a_count_and_the_undo_stays_available(admin, ada, ben):
    for number in range(3):
        ben.save(f"Note {number}", namespace="shared")
    admin.get("/memories")
    assert "Nothing is ticked" in press(admin, "Continue", action="move").text
    admin.get("/memories")
    assert "Move them where?" in press(admin, "Continue", action="move", **{"pick-1": "on", "pick-3": "on"}).text
    refused = press(admin, "Continue", to="users/ben")
    assert refused.status == 403 and refused.form("/bulk").values["to"] == ["users/ben"]
    page = press(admin, "Continue", to="users/ada")
    assert "Move 2 memories to users/ada?" in page.text and "out of the team's sight" in page.text
    assert "Moved 2 memories." in press(admin, "Move 2").text and ben.timeline() == [2]

    for word, left in (("Undo", [3, 2, 1]), ("Redo", [2])):
        page = admin.get("/changes")
        assert word in page.text
        assert "This would change 2 memories" in admin.get(next(a for a in links(page) if "batch=" in a)).text
        press(admin, "Take it back")
        assert ben.timeline() == left


def test_all_that_fit_a_filter_are_forgotten_and_brought_back(admin, ada):
    ada.save("Tagged", tags=["x"], metadata={"n": 1})
    ada.save("Tagged too", tags=["x"], metadata={"n": 2})
    ada.save("Not tagged")
    assert "All 1 in this list" in admin.get("/memories?metadata=%7B%22n%22:1%7D").text
    assert "2 memories, newest first" in admin.get("/memories?tags=x").text
    press(admin, "Continue", action="forget", scope="all")
    press(admin, "Forget 2")
    assert ada.timeline() == [3]
    admin.get("/memories?show=forgotten")
    press(admin, "Continue", action="restore", scope="all")
    press(admin, "Bring back 2")
    admin.get("/memories?q=tagged")
    page = press(admin, "Continue", action="unpin", **{"pick-1": "on"})
    assert "Nothing would change" in page.text and "1: nothing to change (#1)" in page.text
    assert ada.timeline() == [3, 2, 1]


def test_proposals_are_rejected_together_and_come_back(team, admin):
    bot = team.agent("bot")
    for text in ("Lunch is at noon.", "Parking is free."):
        bot.save(text, namespace="shared", propose=True, metadata={"floor": 2}, files=["docs/office.md"])
    page = admin.get("/inbox/proposals")
    assert "floor: 2" in page.text and "files: docs/office.md" in page.text
    assert "Reject 2 proposals?" in press(admin, "Continue", action="reject", scope="all").text
    assert "No proposals wait" in press(admin, "Reject 2").text
    assert "2 proposals went back in the queue" in press(admin, "Undo").text
    press(admin, "Continue", action="approve", **{"pick-2": "on"})
    press(admin, "Approve 1")
    assert bot.timeline() == [2]


def test_an_entitys_page_is_paged_filtered_and_changed_as_a_whole(server, team, admin, ada):
    count = ENTITY_PAGE + 1
    for number in range(count):
        ada.save(f"OPS-7 step {number}", occurred_at=f"{300 + number}d")
    ada.save("OPS-7 is closed", content_type="decision")
    ada.save("Another matter")
    page = admin.get("/entity?name=OPS-7&content_type=note")
    last = admin.get(next(link for link in links(page) if "offset" in link))
    assert f"step {count - 1}" in last.text and "step 0" not in last.text
    assert f"Pin {count} memories?" in press(admin, "Continue", action="pin", scope="all").text

    # In a large vault, counting stops early and says so.
    services = server.runtime.services
    with services.store.accounts.read() as tx:
        reader = principals.for_operator(tenants.get(tx, team.id))
    for exact, expected in ((False, Total(count=5, exact=False)), (True, Total(count=count))):
        assert totals.count(services, reader, CountRequest(before="1d", exact=exact), most=5) == expected
        asked = WorklistRequest(among="faded", limit=5, exact=exact)
        assert worklists.page(services, reader, asked, always_counted=0).total == expected


def test_a_projects_page(tmp_path, team, member, ada, ben):
    place = {"namespace": "projects/billing"}
    repository = Repository(tmp_path / "billing", {"README.md": "# Billing\n\nIt bills.", "src/tax.py": "RATE = 1\n"})
    old = ada.save("Invoices are PDFs.", content_type="decision", **place)
    ada.save("Invoices are sent as HTML mail.", supersedes=[old])
    ada.save("The tax rate is set in src/tax.py.", files=["src/tax.py"], **place)
    for port in (5432, 6432):
        ada.save(f"The staging port is {port}.", **place)
    ada.save("A draft", namespace="projects/billing/drafts")
    ada.ok("team_board", action="claim", paths=["src"], **place)
    assert "Never." in member.get("/projects/billing").text
    repository.sync(ada)
    repository.commit({"src/tax.py": None})
    repository.sync(ada)

    assert "/projects/billing" in links(member.get("/projects?name=Bill"))
    page = member.get("/projects/billing")
    decisions, week, *_ = main_of(page).find("section")
    assert "HTML mail" in decisions.text and "PDFs" not in decisions.text and "superseded this" in week.text
    assert all(words in page.text for words in ("Settle 1", "Check 1", "1 file", "Claimed by ada-code", "drafts"))
    assert main_of(page).find("pre")[0].raw_text == ben.ok("memory_context", **place)["text"]
    assert "/memories/new?namespace=projects%2Fbilling" in links(page)

    member.get("/inbox/stale?namespace=projects/billing")
    press(member, "Continue", action="confirm", scope="all")
    assert "No note is stale" in press(member, "Confirm 1 memory").text
    team.grant("agent:ben-code", "projects/billing", "none")
    assert "ben-code may not read projects/billing" in member.get("/projects/billing").text
    team.grant("user:ben", "projects/*", "none")
    assert member.get("/projects/billing").status == 403 and "No projects here" in member.get("/projects").text


def test_taking_something_from_the_team_asks_first(member, ada, ben):
    ada.save("We deploy on Fridays.", namespace="shared", content_type="decision")
    ada.save("Releases go out midweek.", supersedes=[1])
    assert "Erase…" not in buttons(member.get("/memories/2"))
    page = press(member, "Move", namespace="Users/Ben")
    assert "ada-code wrote it" in page.text and "(#1) stays superseded" in page.text and ada.timeline() == [2]
    assert "cannot be undone" not in page.text
    press(member, "Move it")
    assert ada.timeline() == []
    press(member, "Undo")

    assert "Forget the correction #2?" in press(member, "Forget").text and ada.timeline() == [2]
    press(member, "Bring back #1 in its place")
    assert ada.timeline() == [1]
    press(member, "Undo")
    assert ada.timeline() == [2]

    member.get("/memories/1")
    assert "agents get two answers" in press(member, "Bring back…").text
    press(member, "Let it replace #2")
    assert ada.timeline() == [1] and ada.ok("memory_get", id=2)["superseded_by"] == 1


def test_forms_read_and_show_the_teams_zone(team, admin, ada):
    team.api("PATCH", "/policy", time_zone="America/Los_Angeles")
    admin.get("/memories/new")
    page = press(admin, "Save", content="Launch", occurred_at="2026-12-01", expires_at="2099-07-01 14:30")
    assert "Happened1 Dec 2026 " in page.text and "1 Jul 2099, 14:30 PDT" in page.text
    assert "Launch" in admin.get("/memories?after=2026-12-01").text
    values = admin.get("/memories/1/edit").form("/memories/1/edit").values
    assert (values["occurred_at"], values["expires_at"]) == (["2026-12-01"], ["2099-07-01 14:30"])
    assert "1 Dec 2026 → 1 Dec 2026, 23:00 PST" in press(admin, "Save", occurred_at="2026-12-01T23:00").text
    for given, stored in (("2026-12-01", "2026-12-01T08:00:00Z"), ("2026-12-01T00:00", "2026-12-01T00:00:00Z")):
        assert ada.ok("memory_get", id=ada.save(given, occurred_at=given))["occurred_at"] == stored


def test_an_edit_to_a_memory_that_was_retired_meanwhile_keeps_its_text(admin, ada):
    def edit_after(number, tool, **arguments):
        admin.get(f"/memories/{number}/edit")
        ada.ok(tool, **arguments)
        page = press(admin, "Save", content=f"Typed over #{number}")
        assert page.status in (404, 409) and page.form("/memories/new").values["content"] == [f"Typed over #{number}"]
        return page.text

    ada.save("The limit is 10.", namespace="shared")
    assert "#1 was forgotten while" in edit_after(1, "memory_forget", id=1)
    press(admin, "Bring back #1")
    assert ada.ok("memory_get", id=1)["content"] == "Typed over #1"

    ada.ok("memory_update", id=1, content="The limit is 10.")
    assert "The limit is 20." in edit_after(1, "memory_save", content="The limit is 20.", supersedes=[1])
    assert "It supersedes #2." in press(admin, "Save").text
    assert ada.ok("memory_get", id=1)["content"] == "The limit is 10."

    own = ada.save("Short-lived")
    assert "erased or moved away" in edit_after(own, "memory_forget", id=own, erase=True)
    assert f"Saved #{own + 1}." in press(admin, "Save as a new memory").text


def test_files_and_metadata_are_shown_and_edited(admin, ada):
    ada.save("Rates", files=["src/a,b.py"], metadata={"region": "<north>", "ranks": [1, 2], "live": True})
    page = admin.get("/memories/1")
    assert all(words in page.text for words in ("region: <north>", "ranks: 1, 2", "live: true", "src/a,b.py"))
    assert "1 memory, newest first" in admin.get(next(link for link in links(page) if "files=" in link)).text
    admin.get("/memories/1/edit")
    refused = press(admin, "Save", metadata="{oops", files="src/a,b.py\r\n docs/x.md \r\n")
    assert refused.status == 400 and refused.form("/memories/1/edit").values["metadata"] == ["{oops"]
    press(admin, "Save", metadata="")
    assert [ada.ok("memory_get", id=1)[name] for name in ("files", "metadata")] == [["src/a,b.py", "docs/x.md"], {}]


def test_the_graph_has_supersessions_and_links_that_leave_the_project(admin, ada):
    ada.save("Inside", namespace="projects/api")
    ada.save("Outside", namespace="shared")
    ada.ok("memory_link", source_id=2, target_id=1, relation="supports")
    ada.save("Replacement", supersedes=[ada.save("Replaced", namespace="projects/api")])
    ada.save("Unrelated", supersedes=[ada.save("Elsewhere", namespace="shared")])
    text = admin.get("/graph?namespace=projects/api").text
    assert "Outside↓ supportsInside" in text and text.count("Replacement↓ supersedesReplaced") == 1
    assert "Unrelated" not in text


def test_my_account_lists_makes_and_ends_shares(admin, member, ada, ben):
    ben.save("Mine")
    member.get("/account/shares")
    assert "user:ada read in users/ben" in press(member, "Share", subject="Ada").text and ada.timeline() == [1]
    assert "/memories?namespace=users%2Fben" in links(admin.get("/account/shares"))
    assert "Only you and your agents" in press(member, "End").text and ada.timeline() == []
    assert press(member, "Share", subject="ada", namespace="shared").status == 403
