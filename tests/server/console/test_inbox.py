from memhold.server.console.sections import inbox
from tests.support.console import links, main_of, press
from tests.support.servers import wait_until
from tests.support.sign_in import join


def test_proposals_are_approved_at_once_and_rejected_after_a_question(team, admin, ada):
    ada.save("Refunds take five days.", namespace="shared")
    bot = team.agent("bot")
    team.grant("agent:bot", "shared", "propose")
    bot.ok("memory_update", id=1, content="Refunds take three days.")
    bot.save("Long. " * 300 + "[//]: # (the hidden end)", namespace="shared")
    page = admin.get("/inbox")
    assert main_of(page).find("ins")[0].text == "three" and "the hidden end" in page.text and "Inbox 2" in page.text
    press(admin, "Approve proposal #2")
    assert ada.ok("memory_get", id=1)["content"] == "Refunds take three days."
    assert "is not kept" in press(admin, "Reject").text
    assert "No proposals wait" in press(admin, "Reject").text and ada.timeline() == [1]


def test_a_proposal_that_went_stale_under_the_reviewer_is_shown_again(team, admin, ada):
    ada.save("Refunds take five days.", namespace="shared")
    bot = team.agent("bot")
    team.grant("agent:bot", "shared", "propose")
    bot.ok("memory_update", id=1, content="Refunds take three days.")
    admin.get("/inbox")
    ada.ok("memory_update", id=1, content="Refunds take nine days.")
    assert press(admin, "Approve").status == 409
    press(admin, "Approve anyway")
    assert ada.ok("memory_get", id=1)["content"] == "Refunds take three days."


def test_a_private_memory_is_offered_and_withdrawn(member, ben):
    ben.save("A trick worth sharing")
    member.get("/memories/1")
    assert "It waits for someone else" in press(member, "Offer a copy", namespace="shared").text
    press(member, "Withdraw")
    assert "Proposal #2 is withdrawn." in press(member, "Withdraw").text


def test_a_conflict_is_settled_either_way_and_each_is_undone(admin, ada, ben):
    ada.save("The staging port is 5432.", namespace="shared")
    ben.save("The staging port is 6432.", namespace="shared")
    assert [mark.text for mark in main_of(admin.get("/inbox")).find("mark")] == ["5432", "6432"]
    for kept in (1, 2):
        admin.get("/inbox/conflicts")
        assert "No open conflicts" in press(admin, f"Keep this one (#{kept})").text
        assert ada.timeline() == [kept]
        press(admin, "Undo")
    assert "No open conflicts" in press(admin, "Both are true").text and ada.timeline() == [2, 1]
    assert "6432" in press(admin, "Undo").text


def test_a_private_side_is_marked_and_either_shared_or_kept_after_a_question(admin, ada, ben):
    ben.save("The staging port is 5432.", namespace="shared")
    ada.save("The staging port is 6432.")
    page = admin.get("/inbox/conflicts")
    assert "Later Private" in page.text and "forgets #1 for the whole team" in page.text
    assert [b.text for b in main_of(page).find("button", **{"class": "primary"})] == ["Share this one… (#2)"]
    assert "Your teammates will have neither" in press(admin, "Keep this one… (#2)").text and ben.timeline() == [1]
    press(admin, "Forget #1")
    assert (ada.timeline(), ben.timeline()) == ([2], [])
    press(admin, "Undo")
    press(admin, "Share this one")
    assert "Shared #2 in shared; #1 is superseded." in press(admin, "Share it").text and ben.timeline() == [2]
    press(admin, "Undo")
    assert (ada.timeline(), ben.timeline()) == ([2, 1], [1])


def test_keeping_one_is_refused_if_the_other_was_edited_meanwhile(team, member, ada):
    ada.save("The staging port is 5432.", namespace="shared")
    ada.save("The staging port is 6432.", namespace="shared")
    assert "Still to be compared: 2 memories" in member.get("/inbox/conflicts").text
    ada.ok("memory_update", id=1, content="The staging port is 7432.")
    page = press(member, "Keep this one (#2)")
    assert page.status == 409 and "ada-code changed #1" in page.text and "7432" in page.text
    assert ada.timeline() == [2, 1]
    team.grant("user:ben", "shared", "read")
    assert [button.text for button in main_of(member.get("/inbox/conflicts")).find("button")] == ["Filter"]


def test_a_reviewer_sees_the_conflict_and_which_memory_a_supersession_keeps(team, admin, ada):
    ada.save("The staging port is 5432.", namespace="shared")
    ada.save("Ports are listed in the wiki.", namespace="shared")
    bot = team.agent("bot")
    team.grant("agent:bot", "shared", "propose")
    assert bot.ok("memory_save", content="The staging port is 6432.", namespace="shared")["conflicts"]
    bot.ok("memory_update", id=2, supersedes=[1])
    ada.ok("memory_review", action="offer", id=ada.save("The staging port is 7432."), namespace="shared")
    page = admin.get("/inbox/proposals")
    assert page.text.count("This seems to contradict #1") == 2
    assert "Retires #1" in page.text and "Keeps #2" in page.text and "3 proposals" in page.text
    assert "2 proposals" in admin.get("/inbox/proposals?author=Bot").text


def test_near_duplicates_merge_into_the_chosen_one(admin, ada):
    ada.save("Run make seed to fill your local database.", namespace="shared")
    ada.save("To fill your local database, run make seed.", namespace="shared")
    ada.settle()
    wait_until(lambda: "2 memories in shared say the same" in admin.get("/inbox/duplicates").text)
    assert "No near-duplicates" in press(admin, "Keep this one (#1)").text
    assert ada.timeline() == [1]


def test_what_fades_is_pinned_kept_or_archived(admin, ada):
    soon, faded = ada.save("Soon to fade", occurred_at="55d"), ada.save("Long faded", occurred_at="200d")
    expiring = ada.save("Until Friday", expires_at="3d")
    admin.get("/inbox/fading")
    press(admin, f"Pin #{soon}")
    press(admin, f"Keep #{expiring}")
    press(admin, "Continue", action="archive", **{f"pick-{faded}": "on"})
    assert "Nothing is fading" in press(admin, "Archive 1 memory").text
    assert ada.timeline(state="archived") == [faded]
    assert "Put 1 memory back" in press(admin, "Undo").text and faded in ada.timeline()


def test_what_has_faded_is_paged_filtered_counted_and_archived_after_a_question(admin, ada):
    count = inbox.LIST_PAGE + 2
    used, *_ = (ada.save(f"Old note {n}", occurred_at="300d") for n in range(count))
    elsewhere = ada.save("Old, in a project", occurred_at="300d", namespace="projects/api")
    ada.ok("memory_get", id=used)
    page = admin.get("/inbox/fading?namespace=users/ada")
    assert f"{count} memories" in page.text
    assert f"Pin #{used} " in admin.get(next(link for link in links(page) if "offset" in link)).text
    assert f"Archive {count} memories?" in press(admin, "Continue", action="archive", scope="all").text
    press(admin, "Archive")
    assert ada.timeline() == [elsewhere]


def test_a_reviewer_sees_what_a_proposal_would_remove(team, ada):
    notice = ada.save("The office is closed", namespace="shared", tags=["office"], expires_at="30d")
    team.grant("agent:ada-code", "shared", "propose")
    ada.ok("memory_update", id=notice, tags=[], expires_at="never")
    ada.save("A new one has no tags to remove", namespace="shared")
    page, text = join(team, "reviewer", "admin").get("/inbox/proposals"), ada.call("memory_review").text
    assert "It removes the tags, expiry." in page.text and page.text.count("It removes") == 1
    assert 'clears="tags,expires_at"' in text.replace(", ", ",") and text.count("clears") == 1
