"""Roundabout ways by which an admin, a leaver or a thief might reach what the rules forbid."""

import re

import pytest

from memhold.auth.manage import grants
from memhold.client.http import Refused
from tests.support.servers import Agent
from tests.support.sign_in import PASSWORD, Visitor, join


@pytest.fixture
def root(team):
    return team.admin()


@pytest.fixture
def ben_cli(team):
    return team.agent("ben-cli", "ben", manage=True)


def share(owner, subject, namespace="users/ben"):
    return owner.api("PUT", "/grants", {"subject": subject, "namespace": namespace, "level": "read"})["warnings"]


def test_a_bot_named_to_fit_a_pattern_stays_out(server, root, ben_cli):
    private = ben_cli.save("salary")
    share(ben_cli, "agent:ben-*")
    bot = Agent(server.url, root.api("POST", "/keys", {"agent": "ben-x"})["token"])
    assert "not found" in bot.refused("memory_get", id=private)


def test_sharing_with_what_admins_control_comes_with_a_warning(root, ben_cli):
    root.api("POST", "/groups", {"name": "pair"})
    root.api("POST", "/agents", {"name": "bot"})
    assert all("Any admin" in share(ben_cli, subject)[0] for subject in ("group:pair", "agent:bot"))
    assert share(ben_cli, "user:root") == []


def test_changing_a_password_that_an_admin_chose_shuts_them_out(server, team, root):
    root.api("POST", "/users", {"name": "cy", "password": PASSWORD})
    browser = Visitor(server.url)
    browser.sign_in(team.name, "cy")
    browser.get("/account")
    planted = Agent(server.url, re.search(r"mhk_[\w-]+", browser.post("/account/keys", agent="cy-editor").html)[0])
    team.grant("user:root", "users/cy", "read")
    new = "nine blue teapots"
    browser.post("/account/password", password=PASSWORD, new_password=new, repeated=new, end_grants="true")
    private = Agent(server.url, team.api("POST", "/keys", agent="cy-code", user="cy")["token"]).save("private")
    assert planted.post("ping").status == 401 and "not found" in root.refused("memory_get", id=private)


@pytest.mark.parametrize(("method", "change"), [("DELETE", {}), ("PATCH", {"role": "member"})])
def test_an_invitation_ends_when_its_sender_stops_being_an_admin(server, team, root, method, change):
    path = team.admin("eve").api("POST", "/users/newhire/invitation", {"role": "admin"})["path"]
    assert Visitor(server.url).get(path).status == 200
    root.api(method, "/users/eve", change)
    assert Visitor(server.url).get(path).status == 404


def test_a_reset_link_ends_with_a_managing_key(server, team, ben_cli):
    path = ben_cli.api("POST", "/users/ben/reset")["path"]
    team.api("DELETE", f"/keys/{ben_cli.key_id}")
    assert Visitor(server.url).get(path).status == 404


def test_undo_does_not_publish_a_private_draft(team, ada, ben):
    plan = ada.save("the plan, and a rude remark")
    team.agent("ada-tidy", "ada").ok("memory_update", id=plan, content="the plan")
    ada.ok("memory_update", id=plan, namespace="shared")
    undone = ada.api("POST", "/undo", {"agent": "ada-tidy", "since": "1h", "apply": True})
    assert "never in shared" in undone["kept"][0]["reason"] and ben.ok("memory_get", id=plan)["content"] == "the plan"


def test_the_log_of_an_export_names_nothing_private(root, ben_cli):
    ben_cli.save("one")
    ben_cli.api("POST", "/export/page", {"namespaces": ["users/ben"]})
    (entry,) = root.api("GET", "/audit", {"action": "export"})["entries"]
    assert (entry["target"], entry["detail"]) == ("some namespaces", {})


def test_a_bot_cannot_take_over_the_name_of_an_agent_with_a_private_notice(root, ben):
    ben.ok("team_board", action="notice", text="private", namespace="agents/ben-code")
    root.api("DELETE", "/agents/ben-code")
    with pytest.raises(Refused, match="still holds"):
        root.api("POST", "/agents", {"name": "ben-code"})


def test_a_members_shares_leave_the_admins_room(root, ben_cli, monkeypatch):
    monkeypatch.setattr(grants, "MOST_GRANTS", 3)
    monkeypatch.setattr(grants, "MOST_SHARES", 2)
    for n in range(2):
        share(ben_cli, "user:ben", f"users/ben/{n}")
    with pytest.raises(Refused, match="at most 2"):
        share(ben_cli, "user:ben", "users/ben/more")
    share(root, "user:ben", "ops")
    with pytest.raises(Refused, match="at most 3"):
        share(root, "user:ben", "more")


def test_a_suspended_teams_browser_can_sign_out(server, team):
    browser = join(team, "ada")
    browser.get("/account")
    server.operator.api("PATCH", f"/tenants/{team.name}", {"suspended": True})
    assert browser.post("/sign-out").path == "/sign-in" and browser.page.status == 200
