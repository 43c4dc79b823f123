from memhold.server.console.sections import inbox
from tests.support.console import main_of, press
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


def test_keeping_a_private_memory_over_a_shared_one_does_not_publish_it(admin, ada, ben):
    ben.save("The staging port is 5432.", namespace="shared")
    ada.save("The staging port is 6432.")
    assert "forgets #1" in admin.get("/inbox/conflicts").text
    press(admin, "Keep this one (#2)")
    assert (ada.timeline(), ben.timeline()) == ([2], [])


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
    assert "Nothing is fading" in press(admin, "Archive 1 faded memory").text
    assert ada.timeline(state="archived") == [faded]
    assert "Brought back 1 memory." in press(admin, "Undo").text and faded in ada.timeline()


def test_when_much_has_faded_a_page_of_it_is_shown_and_all_is_archived(admin, ada):
    used, *_ = (ada.save(f"Old note {n}", occurred_at="300d") for n in range(inbox.FADING_PAGE + 2))
    ada.ok("memory_get", id=used)
    assert "More appear as you settle these" in admin.get("/inbox/fading").text
    assert f"Archived {inbox.FADING_PAGE + 2} memories." in press(admin, "Archive all").text


def test_a_reviewer_sees_what_a_proposal_would_remove(team, ada):
    notice = ada.save("The office is closed", namespace="shared", tags=["office"], expires_at="30d")
    team.grant("agent:ada-code", "shared", "propose")
    ada.ok("memory_update", id=notice, tags=[], expires_at="never")
    ada.save("A new one has no tags to remove", namespace="shared")
    page, text = join(team, "reviewer", "admin").get("/inbox/proposals"), ada.call("memory_review").text
    assert "It removes the tags, expiry." in page.text and page.text.count("It removes") == 1
    assert 'clears="tags,expires_at"' in text.replace(", ", ",") and text.count("clears") == 1
