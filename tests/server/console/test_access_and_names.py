import json

from tests.server.console.test_team import cell
from tests.support.console import press
from tests.support.markup import Document
from tests.support.sign_in import PASSWORD, Visitor


def test_the_matrix_shows_what_credentials_really_allow(team, admin):
    team.agent("reader", read_only=True)
    team.agent("ada-cli", "ada", manage=True).save("Runbook", namespace="ops")
    team.agent("ada-cli", "ada")
    team.agent("apollo-ci", namespaces=["projects/apollo"])
    team.api("DELETE", f"/keys/{team.agent('ended').key_id}")
    team.agent("ben-code", "ben"), team.api("PUT", "/users/ben/suspension"), team.user("gus", "guest")
    page = admin.get("/team/access")
    assert cell(page, "reader", "shared") == ("read", "This credential is read-only")
    level, reason = cell(page, "ada-cli", "ops")
    assert level == "admin" and reason.endswith("Another of its credentials has only none")
    assert [cell(page, "apollo-ci", name)[0] for name in ("shared", "projects/apollo")] == ["none", "write"]
    for who, why in (("ended", "no key or client"), ("ben-code", "is suspended"), ("gus", "guest reaches only")):
        assert cell(page, who, "shared")[0] == "none" and why in cell(page, who, "shared")[1]


def test_a_grant_without_effect_is_marked_when_made_and_afterwards(team, admin):
    team.agent("reader", read_only=True), team.agent("ci", namespaces=["ops/db"])
    team.api("POST", "/groups", name="ops")
    admin.get("/team/access")
    for subject, level, warning in (
        ("Reader", "write", "reader still has only read there: this credential is read-only"),
        ("ops", "read", "Nobody fits group:ops yet"),
        ("ada", "none", "ada still has admin there"),
    ):
        assert press(admin, "Set the grant", subject=subject, namespace="ops/*", level=level).text.count(warning) == 2
    assert team.grant("agent:ci", "ops/*", "write")["warnings"] == []
    assert admin.get("/team/access").text.count("No effect") == 3
    assert "“Who” is no person" in press(admin, "Set the grant", subject="zed", namespace="ops").text
    team.agent("ops")
    assert "agent:ops or group:ops" in press(admin, "Set the grant", subject="ops", namespace="ops").text


def test_forgotten_memories_are_exported_on_request(team, admin, ada, cli, tmp_path):
    kept, gone = (ada.save(text, namespace="shared") for text in ("Kept", "Gone"))
    ada.ok("memory_link", source_id=kept, target_id=gone), ada.ok("memory_forget", id=gone)

    def states(text):
        return [row["state"] for row in map(json.loads, text.splitlines()) if "state" in row]

    for typed, expected in (({}, ["live"]), ({"include_forgotten": "true"}, ["live", "forgotten"])):
        admin.get("/account/export")
        assert states(press(admin, "Download", **typed).html) == expected
    path = tmp_path / "all.jsonl"
    assert cli.json(ada, "export", str(path), "--include-forgotten")["exported"] == 2
    assert states(path.read_text()) == ["live", "forgotten"]
    imported = cli.json(team.server.team().agent("bot"), "import", str(path))
    assert (imported["imported"], imported["failed"]) == (1, 0)
    assert "jsonl" in cli.fails(ada, "export", str(tmp_path / "notes"), "--format", "markdown", "--include-forgotten")


def test_a_person_is_found_by_their_plain_name(team, admin, member, ada):
    member.get("/memories/new")
    member.submit("/memories/new", content="Lunch is at noon", namespace="shared")
    for name in ("ben", "Ben", "ben (console)"):
        assert ada.timeline(author=name) == ada.search("lunch", author=name) == [1]
        assert "ben (console) saved" in admin.get("/team/audit?agent=" + name.replace(" ", "+")).text
    assert team.api("POST", "/undo", agent="Ben", since="1h")["memories"] == 1
    assert team.agent("ben").save("By a bot of that name", namespace="shared") == 2
    assert ada.timeline(author="ben") == [2]


def test_capitals_and_plain_names_work_in_every_form(team, admin):
    admin.get("/team/agents")
    assert "The key for ci" in press(admin, "Make the key", agent="CI").text
    admin.get("/team")
    press(admin, "Make group", group="Ops")
    assert "agent:ci" in press(admin, "Add", member="CI").text
    assert "has no user or agent zed" in press(admin, "Add", member="Zed").text
    team.api("POST", "/users", name="ben", password=PASSWORD)
    assert "the operator runs: memhold user reset ben" in admin.post("/team/invite", name="Ben").text


def test_a_projects_bare_name_gets_a_suggestion(team, admin, member, ada):
    ada.save("Kick-off", namespace="projects/apollo"), ada.save("Hidden", namespace=f"agents/{ada.name}")
    for visitor in (member, admin):
        assert "Did you mean projects/apollo?" in visitor.get("/memories?namespace=Apollo").text
    for visitor in (member, admin):
        visitor.get("/memories/new")
        assert "Did you mean projects/apollo?" in visitor.submit("/memories/new", content="x", namespace="apollo").text
    assert "Did you mean" not in member.get(f"/memories?namespace={ada.name}").text
    assert "its namespace is projects/apollo" in ada.refused("memory_save", content="x", namespace="apollo")


def test_errors_use_the_forms_labels(server, team, admin):
    def alert(page):
        return next(
            one.text for one in Document(page.html).elements if "notice error" in one.attributes.get("class", "")
        )

    admin.get("/memories/new")
    assert alert(admin.submit("/memories/new", content="x", occurred_at="soonish")).startswith("“Happened”")
    assert alert(admin.get("/memories?after=soonish")).startswith("“From”")
    admin.get("/account")
    assert alert(admin.submit("/account/keys", agent="x", namespaces="a b")).startswith("“Only in”")
    stranger = Visitor(server.url)
    stranger.get("/sign-in")
    assert alert(stranger.submit(username="x" * 300)).startswith("“Username”")
