import pytest

from memhold.errors import MemholdError
from memhold.server.console.sections import PAGES
from tests.support.console import crawl, press
from tests.support.servers import Agent
from tests.support.sign_in import join


def refusal(call, *arguments, **named):
    with pytest.raises(MemholdError) as raised:
        call(*arguments, **named)
    return str(raised.value)


@pytest.fixture
def guest(team):
    team.api("POST", "/users/gus/invitation", role="guest", projects=["Apollo"])
    team._people.add("gus")
    return team.agent("gus-code", "gus", manage=True)


def test_a_guest_cannot_draw_another_repository_into_their_project(ada, guest):
    def project_of(agent, name):
        request = {"name": name, "qualified_name": f"acme-{name}", "first_commit": "c0ffee" * 6}
        return agent.api("POST", "/repositories", request)["namespace"]

    assert project_of(guest, "apollo") == "projects/apollo"
    assert project_of(ada, "payroll") == "projects/payroll"


def test_a_guest_reaches_only_their_projects(team, ada, guest):
    inside = ada.save("The launch is on Friday", namespace="projects/apollo")
    for namespace in ("shared", "projects/zeus"):
        ada.save("The launch is on Monday", namespace=namespace)
    team.grant("agent:*", "*", "write")
    assert guest.search("launch") == [inside]
    assert set(guest.ok("memory_status")["namespaces"]) == {"users/gus", "projects/apollo"}
    assert "a guest reaches only" in guest.refused("memory_save", content="Hello", namespace="shared")
    assert guest.save("Hello", namespace="projects/apollo")
    team.api("PATCH", "/users/gus", role="member")
    assert len(guest.timeline()) == 4


def test_a_guest_learns_no_names_and_shares_with_nobody(team, ada, guest):
    team.api("POST", "/groups", name="ops")
    assert [user["name"] for user in guest.api("GET", "/users")["users"]] == ["gus"]
    assert guest.api("GET", "/groups")["groups"] == []
    share = {"namespace": "users/gus", "level": "read"}
    subjects = ("*", "agent:*", "user:ada", "user:nobody", "group:ops", f"agent:{ada.name}")
    assert len({refusal(guest.api, "PUT", "/grants", share | {"subject": one}) for one in subjects}) == 1
    assert guest.api("PUT", "/grants", share | {"subject": "agent:gus-code"})
    known, unknown = (refusal(guest.api, "POST", "/keys", {"agent": "x", "user": name}) for name in ("ada", "zed"))
    assert known.replace("ada", "zed") == unknown
    assert "Only an admin" in refusal(guest.api, "POST", "/users/gus/invitation", {"projects": ["zeus"]})


def test_projects_are_for_guests_and_never_private(team, ada):
    assert "only for a guest" in refusal(team.api, "POST", "/users/mo/invitation", projects=["apollo"])
    assert "private" in refusal(team.api, "POST", "/users/mo/invitation", role="guest", projects=["users/ada"])
    assert [user["name"] for user in team.api("GET", "/users")["users"]] == ["ada"]


def test_a_narrow_bot_reads_what_everyone_does_and_writes_where_it_was_told(team, ada):
    bot = team.agent("CI", write_in=["apollo"])
    assert bot.search("deploy") == [] and bot.save("Built", namespace="projects/apollo") and bot.save("Mine")
    shared = ada.save("We deploy on Tuesdays", namespace="shared")
    assert bot.search("deploy")[0] == shared
    assert "narrow bot" in bot.refused("memory_save", content="No", namespace="projects/zeus")
    team.grant("*", "shared", "none")
    assert shared not in bot.search("deploy")
    team.api("POST", "/groups", name="ops"), team.api("POST", "/groups/ops/members", member="CI")
    team.grant("group:ops", "projects/zeus", "write")
    assert bot.save("Yes", namespace="projects/zeus")
    assert "exists already" in refusal(team.agent, "ci", write_in=["shared"])


def test_only_an_unlimited_admin_says_where_a_bot_writes(team):
    team.admin()
    limited = team.agent("root-2", "root", manage=True, namespaces=["shared"])
    wanted = {"agent": "ci", "write_in": ["ops/*"], "namespaces": ["shared"]}
    assert "narrowed" in refusal(limited.api, "POST", "/keys", wanted)
    assert "Only an admin" in refusal(team.agent("ben-cli", "ben", manage=True).api, "POST", "/keys", wanted)


def test_guests_and_narrow_bots_survive_a_move_to_another_tenant(server, team, guest, cli, tmp_path):
    team.agent("ci", write_in=[]).save("Mine")
    other, path = server.team(), str(tmp_path / "all.jsonl")
    cli.json(server.operator, "export", path, "--tenant", team.name)
    cli.json(server.operator, "import", path, "--tenant", other.name)
    assert other.api("GET", "/users")["users"][0]["role"] == "guest"
    assert {one["name"]: one["narrow"] for one in other.api("GET", "/agents")["agents"]}["ci"]


def test_the_console_invites_a_guest_and_asks_where_a_bot_writes(server, team):
    admin = join(team, "ada", "admin")
    team.agent("ada-code", "ada").save("Kick-off", namespace="projects/apollo")
    assert 'name="into-projects/apollo"' in admin.get("/team").html
    assert "at least one project" in admin.submit("/team/invite", name="Gus", role="guest").text
    shown = admin.submit("/team/invite", projects="zeus", level="read", **{"into-projects/apollo": "true"})
    assert "projects/apollo (read), projects/zeus (read)" in shown.text
    assert "Guest" in admin.get("/team").text and "in projects/apollo, projects/zeus" in admin.page.text
    assert "a guest of" in join(team, "gus").get("/account").text

    admin.get("/team/agents")
    made = admin.submit("/team/agents", agent="CI", write_in="apollo")
    assert "may write only in agents/ci, projects/apollo" in made.text
    bot = Agent(server.url, next(word for word in made.text.split() if word.startswith("mhk_"))[:47])
    assert bot.refused("memory_save", content="No", namespace="shared")
    assert "Writes only where granted" in admin.get("/team/agents").text
    assert "The key for ci" in admin.submit("/team/agents", agent="ci").text
    admin.get("/team/agents")
    assert "admins can still read" in press(admin, "Remove… ci").text


def test_no_page_shows_a_guest_the_rest_of_the_team(team, guest):
    insider, outsider = team.agent("ada-code", "ada"), team.agent("zqagent", "zqperson")
    team.api("POST", "/groups", name="zqgroup")
    inside = insider.save("The port of billing-api is 5432.", namespace="projects/apollo", content_type="decision")
    for namespace in ("shared", "projects/zqplace"):
        hidden = outsider.save("The port of billing-api is 6432. zqtext", namespace=namespace, tags=["zqtag"])
        outsider.ok("memory_link", source_id=hidden, target_id=inside)
        outsider.ok("team_board", action="notice", text="zqnotice", namespace=namespace)
    everywhere = [page.path for page in PAGES if page.method == "GET" and "{" not in page.path]
    pages = list(crawl(join(team, "gus"), *everywhere, each_kind=1))
    assert [page.path for page in pages if page.status >= 500 or "zq" in page.text or "6432." in page.text] == []
    assert any("is 5432" in page.text for page in pages)
