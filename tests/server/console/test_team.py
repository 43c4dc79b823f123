from tests.support.console import links, main_of, press
from tests.support.servers import Agent
from tests.support.sign_in import PASSWORD, Visitor


def cell(page, who, namespace):
    head, *rows = main_of(page).find("tr")
    row = next(row for row in rows if row.find("th")[0].text.split()[0] == who)
    found = row.find("td")[[column.text for column in head.find("th")].index(namespace) - 1]
    return found.find("summary")[0].text, found.find("small")[0].text


def test_someone_is_invited_promoted_and_removed(server, admin):
    admin.get("/team")
    assert press(admin, "Make the invitation", name="Cleo Finch").status == 400
    link = main_of(press(admin, "Make the invitation", name="Cleo")).find("pre")[0].text
    assert "Invited" in admin.get("/team").text
    cleo = Visitor(server.url)
    cleo.get(link)
    cleo.submit(password=PASSWORD)
    assert cleo.get("/team").status == 403 and "/team" not in links(cleo.page)
    press(admin, "Make admin cleo")
    assert cleo.get("/team").status == 200
    assert "Remove cleo from the team?" in press(admin, "Remove… cleo").text and cleo.signed_in
    press(admin, "Remove from the team")
    assert not cleo.signed_in


def test_the_last_admin_stays(admin):
    admin.get("/team")
    assert "Make member" not in admin.page.text
    admin.post("/team/people/ada/role", role="member")
    assert "ada is the only admin" in press(admin, "Step down").text


def test_a_bot_belongs_to_no_person(server, admin):
    admin.get("/team/agents")
    token = main_of(press(admin, "Make the key", agent="ci", namespaces="projects/*")).find("pre")[0].text
    assert Agent(server.url, token).ok("memory_status")["user"] is None
    assert "only projects/*" in admin.get("/team/agents").text


def test_the_matrix_gives_each_level_its_reason(team, admin, ben):
    team.agent("ci")
    ben.save("private")
    admin.get("/team")
    press(admin, "Make group", group="ops")
    press(admin, "Add", member="ben")
    admin.get("/team/access")
    press(admin, "Set the grant", subject="group:ops", namespace="runbooks", level="read")
    page = press(admin, "Set the grant", subject="agent:ben-code", namespace="runbooks", level="write")
    assert "ben-code still has only read" in page.text and "users/ben" not in page.text
    assert cell(page, "ben", "runbooks") == ("read", "Grant group:ops runbooks read")
    assert cell(page, "ben-code", "runbooks")[1].startswith("An agent never has more than its user ben")
    assert cell(page, "ci", "runbooks") == ("none", "No grant covers it")
    assert cell(page, "ada", "shared") == ("admin", "A managing admin of the tenant")
    admin.get("/team")
    press(admin, "Remove user:ben from ops")
    assert cell(admin.get("/team/access?who=ben&where=run"), "ben", "runbooks")[0] == "none"


def test_removing_a_grant_is_undone(admin, ben):
    admin.get("/team/access")
    press(admin, "Remove the grant to * on shared")
    ben.refused("memory_save", content="x", namespace="shared")
    press(admin, "Undo")
    ben.save("x", namespace="shared")


def test_policies_are_saved_or_shown_again(team, admin):
    admin.get("/team/policies")
    typed = {"secrets": "refuse", "time_zone": "Asia/Tokyo", "auto_sweep": "true"}
    refused = press(admin, "Save the policies", secret_patterns="acme_(", **typed)
    assert refused.status == 400 and refused.form("/team/policies").values["time_zone"] == ["Asia/Tokyo"]
    press(admin, "Save the policies", secret_patterns="acme_[0-9]{8}\r\n\r\nzeta-[a-z]{9}")
    patterns = ["acme_[0-9]{8}", "zeta-[a-z]{9}"]
    assert team.api("GET", "/policy").items() >= (typed | {"auto_sweep": True, "secret_patterns": patterns}).items()
    assert "JST" in admin.get("/team/audit").text


def test_an_agents_work_is_undone_from_the_log(admin, ada, ben):
    ada.save("The right text", namespace="shared")
    ben.ok("memory_update", id=1, content="The wrong text")
    ben.save("Noise", namespace="shared")
    page = admin.get("/team/audit?agent=ben-code&action=memory.*")
    assert "ben-code edited #1 in shared · changed content" in page.text
    preview = admin.get([link for link in links(page) if link.startswith("/team/undo?")][-1])
    assert "This would change 2 memories" in preview.text and ada.timeline() == [2, 1]
    later = ben.save("Saved after the preview", namespace="shared")
    press(admin, "Undo these changes")
    assert ada.timeline() == [later, 1] and ada.ok("memory_get", id=1)["content"] == "The right text"
    press(admin, "Undo")
    assert ada.timeline() == [later, 2, 1]
    assert "The log is intact" in press(admin, "Verify the log").text
