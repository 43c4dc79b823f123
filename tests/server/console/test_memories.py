from tests.support.console import links, main_of, press


def titles(page):
    return [entry.find("a")[0].text for entry in main_of(page).find("p", **{"class": "entry-title"})]


def test_search_marks_matches_explains_ranks_and_obeys_filters(admin, ada, ben):
    ada.save("We deployed the billing service on Tuesday.", title="Rollout", namespace="shared", tags=["ops"])
    ben.save("Never deploy during the sale.", title="Freeze", namespace="projects/api", content_type="decision")
    ben.save("Lunch is at noon.", namespace="shared")
    page = admin.get("/memories?q=deploy")
    assert sorted(titles(page)) == ["Freeze", "Rollout"]
    assert sorted(mark.text for mark in main_of(page).find("mark")) == ["deploy", "deployed"]
    assert "Why number 1?" in page.text and "The query's own words" in page.text
    for narrowed in ("namespace=projects/api", "content_type=decision", "author=ben-code"):
        assert titles(admin.get(f"/memories?q=deploy&{narrowed}")) == ["Freeze"]
    assert titles(admin.get("/memories?tags=ops")) == ["Rollout"]
    assert "Nothing matches" in admin.get("/memories?q=deploy&before=2001-01-01").text
    refused = admin.get("/memories?q=deploy&after=whenever")
    assert refused.status == 400 and "ISO 8601" in refused.text and refused.form("/memories").values["q"] == ["deploy"]


def test_a_half_typed_word_is_completed_only_while_typing(admin, ada):
    ada.save("Kubernetes runs the staging cluster. Its cat is a category error.")
    assert "read “kuber” as “kubernetes”" in admin.get("/memories?q=staging+kuber&typing=1").text
    assert "read “" not in admin.get("/memories?q=staging+kuber").text
    assert "read “" not in admin.get("/memories?q=cat&typing=1").text


def test_the_timeline_pages_through_everything_once(admin, ada):
    for day in range(1, 29):
        ada.save(f"Entry {day}", occurred_at=f"2025-02-{day:02}")
    first = admin.get("/memories")
    second = admin.get(next(link for link in links(first) if "cursor" in link))
    assert titles(first) + titles(second) == [f"Entry {day}" for day in range(28, 0, -1)]
    assert "Friday, 28 Feb 2025" in first.text


def test_seeing_as_an_agent_gives_what_the_agent_gets(team, admin, ada, ben):
    for namespace in ("shared", "projects/api", "users/ada"):
        ada.save(f"Invoices are checked in {namespace}", namespace=namespace, content_type="decision")
    team.grant("agent:ada-code", "projects/api", "none")
    ada.settle()
    theirs = [hit["title"] for hit in ada.ok("memory_search", query="invoices")["results"]]
    assert titles(admin.get("/memories?q=invoices&agent=ada-code")) == theirs and len(theirs) == 2
    assert len(titles(admin.get("/memories?q=invoices"))) == 3
    briefing = main_of(admin.get("/memories?agent=ada-code")).find("pre")[0]
    assert briefing.raw_text == ada.ok("memory_context")["text"]
    assert admin.get("/memories?agent=ben-code").status == 404


def test_adding_editing_and_bringing_back_a_revision(admin, ada):
    admin.get("/memories/new")
    page = press(admin, "Save", title="Port", content="It is **5432**.\r\nAsk ops.", namespace="shared", tags="db, ops")
    assert "Saved #1." in page.text and main_of(page).find("strong")[0].text == "5432"
    saved = ada.ok("memory_get", id=1)
    assert (saved["content"], saved["tags"], saved["author"]) == (
        "It is **5432**.\nAsk ops.",
        ["db", "ops"],
        "ada (console)",
    )
    assert "Saved #1." not in admin.get("/memories/1").text

    admin.get("/memories/1/edit")
    page = main_of(press(admin, "Save", content="It is **6432**.\r\nAsk ops."))
    assert [page.find(tag)[0].text for tag in ("del", "ins")] == ["5432", "6432"]
    press(admin, "Bring back revision 1")
    assert ada.ok("memory_get", id=1)["content"] == saved["content"]
    assert "This is revision 2 of 3" in admin.get("/memories/1?revision=2").text


def test_an_edit_leaves_alone_what_a_form_cannot_carry(admin, ada):
    odd = {"content": "\nfirst\r\nsecond\r", "title": "two\nlines", "tags": ["a,b"], "expires_at": "9d"}
    before = ada.ok("memory_get", id=ada.save(**odd))
    admin.get("/memories/1/edit")
    [shown] = admin.page.form("/memories/1/edit").values["content"]
    press(admin, "Save", content_type="decision", content=shown.replace("\n", "\r\n"), title="twolines")
    after = ada.ok("memory_get", id=1)
    assert after["content_type"] == "decision"
    assert all(after[name] == before[name] for name in (*odd, "occurred_at"))


def test_a_refused_form_keeps_what_was_typed(admin):
    admin.get("/memories/new")
    page = press(admin, "Save", content="A long thought", namespace="Not a name!")
    assert page.status == 400 and "should be like shared or projects/api" in page.text
    assert page.form("/memories/new").values["content"] == ["A long thought"]


def test_two_edits_at_once_lose_neither_unseen(admin, ada):
    ada.save("The limit is 10.", title="Limit")
    admin.get("/memories/1/edit")
    ada.ok("memory_update", id=1, content="The limit is 20.", title="Rate limit")
    page = press(admin, "Save", content="The limit is 30.")
    assert page.status == 409 and "ada-code changed it while you were writing" in page.text
    assert main_of(page).find("del")[0].text == "20"
    press(admin, "Save")
    assert [ada.ok("memory_get", id=1)[name] for name in ("title", "content")] == ["Rate limit", "The limit is 30."]


def test_a_secret_is_redacted_and_the_person_told(admin, ada):
    admin.get("/memories/new")
    assert "Secrets were redacted" in press(admin, "Save", content="postgres://app:hunter2hunter2@db.example/app").text
    assert "hunter2" not in ada.ok("memory_get", id=1)["content"]


def test_pinning_moving_linking_and_superseding(admin, ada, ben):
    ada.save("Standup is at nine.")
    ada.save("Half the team starts late.", namespace="shared")
    admin.get("/memories/1")
    press(admin, "Pin")
    press(admin, "Move", namespace="shared")
    press(admin, "Link", target_id="#2", relation="supports")
    seen = ben.ok("memory_get", id=1)
    assert seen["pinned"] and [(link["id"], link["relation"]) for link in seen["links"]] == [(2, "supports")]
    press(admin, "Unlink")
    assert not ben.ok("memory_get", id=1)["links"]
    press(admin, "Undo")
    assert ben.ok("memory_get", id=1)["links"]

    admin.get("/memories/new?supersedes=1")
    assert "It supersedes #1." in press(admin, "Save", content="Standup is at ten.").text
    assert ben.ok("memory_get", id=3)["title"] == "Standup is at ten."
    assert "This is history: #3 supersedes it." in admin.get("/memories/1").text


def test_forgetting_is_undone_and_erasing_asks_first(admin, ada):
    ada.save("A passing remark")
    admin.get("/memories/1")
    press(admin, "Forget")
    assert ada.timeline() == []
    press(admin, "Undo")
    assert ada.timeline() == [1]
    press(admin, "Forget")
    assert titles(admin.get("/memories?show=forgotten")) == ["A passing remark"]
    press(admin, "Bring back")

    admin.get("/memories/1")
    assert "Erase #1 for good?" in press(admin, "Erase").text and ada.timeline() == [1]
    assert "Erased #1." in press(admin, "Erase for good").text
    assert admin.get("/memories/1").status == 404


def test_a_reader_gets_no_buttons_and_a_proposer_is_told_of_the_review(team, member, ada):
    ada.save("Ships on Monday", namespace="shared")
    team.grant("user:ben", "shared", "read")
    assert not main_of(member.get("/memories/1")).find("button")
    assert member.post("/memories/1/forget").status == 403
    team.grant("user:ben", "shared", "propose")
    member.get("/memories/1/edit")
    assert "Sent for review as proposal #2" in press(member, "Save", content="Ships on Friday").text
    assert ada.ok("memory_get", id=1)["content"] == "Ships on Monday"
