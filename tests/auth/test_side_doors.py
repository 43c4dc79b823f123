"""Roundabout ways by which an admin, a leaver or a thief might reach what the rules forbid."""

import json
import re
import socket
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest

from memhold.auth.context import AccountLimits
from memhold.client.http import Refused
from memhold.errors import Unauthenticated
from memhold.memory.transfer import exporting
from memhold.server.issuer import issuer_of
from tests.support.oauth import DEVICE_GRANT, Connector, granted
from tests.support.servers import TIMEOUT, Agent, ThreadServer
from tests.support.sign_in import PASSWORD, Visitor, join


@pytest.fixture
def root(team):
    return team.admin()


@pytest.fixture
def ben_cli(team):
    return team.agent("ben-cli", "ben", manage=True)


def share(owner, subject, namespace="users/ben", level="read"):
    return owner.api("PUT", "/grants", {"subject": subject, "namespace": namespace, "level": level})["warnings"]


@contextmanager
def held_back(server, request, headers, body):
    """Sends the body after the block. By the time that the server asks for it, it has let the caller in."""
    headers = {"Host": "127.0.0.1", "Expect": "100-continue", "Content-Length": len(body), **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with socket.create_connection(("127.0.0.1", server.port), TIMEOUT) as connection:
        connection.sendall(f"{request} HTTP/1.1\r\n{head}\r\n".encode())
        assert b" 100 " in connection.recv(4096)
        yield
        connection.sendall(body.encode())
        assert re.match(rb"(?s)HTTP/1.1 (40[013] |303 .*location: /sign-in)", connection.recv(4096))


def test_a_bot_named_to_fit_a_pattern_stays_out(server, root, ben_cli):
    private = ben_cli.save("salary")
    share(ben_cli, "agent:ben-*")
    bot = Agent(server.url, root.api("POST", "/keys", {"agent": "ben-x"})["token"])
    assert "not found" in bot.refused("memory_get", id=private)


def test_a_pattern_still_shuts_a_bot_out(team, ben_cli):
    private = ben_cli.save("salary")
    share(ben_cli, "*")
    share(ben_cli, "agent:ci-*", level="none")
    assert team.agent("docs").timeline() == [private]
    assert team.agent("ci-nightly").timeline() == []


def test_no_invitation_opens_what_was_shared_with_its_person(server, root, ben_cli):
    path = root.api("POST", "/users/cy/invitation")["path"]
    assert "only the operator" in share(ben_cli, "user:cy")[0]
    assert Visitor(server.url).get(path).status == 404
    with pytest.raises(Refused, match="Only cy or the operator"):
        root.api("POST", "/users/cy/invitation")


def test_removing_someones_agents_does_not_make_them_new_again(server, team, root):
    path = root.api("POST", "/users/cy/invitation")["path"]
    team.api("POST", "/keys", agent="cy-code", user="cy")
    root.api("DELETE", "/agents/cy-code")
    assert Visitor(server.url).get(path).status == 404
    with pytest.raises(Refused, match="Only cy or the operator"):
        root.api("POST", "/users/cy/invitation")
    root.api("DELETE", "/users/cy")
    assert Visitor(server.url).get(root.api("POST", "/users/cy/invitation")["path"]).status == 200


def test_explaining_tells_an_admin_nothing_of_a_colleagues_shares(root, ada, ben_cli):
    share(ben_cli, "user:ada", "users/ben/leaving")
    for namespace in ("users/ben/leaving", "users/ben/other"):
        with pytest.raises(Refused, match="is private"):
            root.api("GET", "/grants/explain", {"agent": "ada-code", "namespace": namespace})
    for agent, namespace in (("ada-code", "users/root"), ("root-cli", "users/ben")):
        assert root.api("GET", "/grants/explain", {"agent": agent, "namespace": namespace})["level"] == "none"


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


@pytest.mark.parametrize("ended", ["/keys/{}", "/agents/root-cli"])
@pytest.mark.parametrize("link", ["root/reset", "root/invitation", "newhire/invitation"])
def test_a_link_ends_with_the_key_that_made_it(server, team, root, link, ended):
    path = root.api("POST", f"/users/{link}")["path"]
    assert Visitor(server.url).get(path).status == 200
    team.api("DELETE", ended.format(root.key_id))
    assert [Visitor(server.url).get(tried).status for tried in (path, path.partition(".")[0])] == [404, 404]


def test_a_link_ends_with_the_login_that_made_it(server, team):
    browser, device = join(team, "ada"), Connector(server, "memhold-cli")
    offer = granted(device.post("/device_authorization", scope="memory:write manage"))
    browser.get(offer["verification_uri_complete"])
    browser.submit(decision="approve")
    tokens = granted(device.post("/token", grant_type=DEVICE_GRANT, device_code=offer["device_code"]))
    path = device.agent(tokens).api("POST", "/users/ada/reset")["path"]
    device.post("/revoke", token=tokens["refresh_token"])
    assert Visitor(server.url).get(path).status == 404


def test_the_operators_reset_link_outlasts_the_stolen_key(server, team, ben_cli):
    path = team.api("POST", "/users/ben/reset")["path"]
    team.api("DELETE", f"/keys/{ben_cli.key_id}")
    assert Visitor(server.url).get(path).status == 200


def test_taking_an_admins_account_back_ends_the_invitations_made_with_it(server, team):
    thief = join(team, "eve", "admin")
    path = re.search(r"/invitation/[\w.-]+", thief.post("/team/invite", name="newhire", role="admin").html)[0]
    owner = Visitor(server.url)
    owner.get(team.api("POST", "/users/eve/reset")["path"])
    owner.submit(password="nine blue teapots")
    assert Visitor(server.url).get(path).status == 404


def test_a_request_held_open_makes_no_key_after_its_own_is_revoked(server, team, ben_cli):
    bearer = {"Authorization": f"Bearer {ben_cli.token}"}
    with held_back(server, "POST /api/v1/keys", bearer, json.dumps({"agent": "ben-cli", "manage": True})):
        team.api("DELETE", f"/keys/{ben_cli.key_id}")
    assert team.api("GET", "/keys")["keys"] == []


@pytest.mark.parametrize("path", ["/mcp", "/api/v1/tools/memory_search"])
def test_a_request_held_open_reads_nothing_after_its_key_is_revoked(server, team, ben, path):
    headers = {"Authorization": f"Bearer {ben.token}", "Content-Type": "application/json", "Accept": "*/*"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "memory_timeline"}}
    with held_back(server, f"POST {path}", headers, json.dumps(call if path == "/mcp" else {"query": "plan"})):
        team.api("DELETE", f"/keys/{ben.key_id}")


def test_a_request_held_open_does_not_undo_a_demotion(server, team, root):
    bearer = {"Authorization": f"Bearer {team.admin('eve').token}"}
    with held_back(server, "PATCH /api/v1/users/eve", bearer, json.dumps({"role": "admin"})):
        root.api("PATCH", "/users/eve", {"role": "member"})
    assert [user["role"] for user in root.api("GET", "/users")["users"]] == ["member", "admin"]


def form_held_back(server, browser, page, action, **typed):
    form = urlencode(browser.get(page).form(action).values | typed, doseq=True)
    cookie = "; ".join(f"{name}={morsel.value}" for name, morsel in browser.cookies.items())
    headers = {"Cookie": cookie, "Content-Type": "application/x-www-form-urlencoded"}
    return held_back(server, f"POST {action}", headers, form)


@pytest.mark.parametrize("ending", [("DELETE", {}), ("PATCH", {"role": "member"})])
def test_a_form_held_open_erases_nothing_after_its_sender_has_lost_the_right(server, team, ada, root, ending):
    plan = ada.save("the plan", namespace="shared")
    eve, page = join(team, "eve", "admin"), f"/memories/{plan}"
    with form_held_back(server, eve, page, f"{page}/erase", confirmed="yes"):
        root.api(ending[0], "/users/eve", ending[1])
    assert ada.timeline() == [plan]


def test_a_form_held_open_makes_no_key_after_a_reset(server, team):
    thief, owner = join(team, "ada"), Visitor(server.url)
    with form_held_back(server, thief, "/account", "/account/keys", agent="ada-spare"):
        owner.get(team.api("POST", "/users/ada/reset")["path"])
        owner.submit(password="nine blue teapots")
    assert team.api("GET", "/keys")["keys"] == []


def test_undo_does_not_publish_a_private_draft(team, ada, ben):
    plan = ada.save("the plan, and a rude remark")
    team.agent("ada-tidy", "ada").ok("memory_update", id=plan, content="the plan")
    ada.ok("memory_update", id=plan, namespace="shared")
    undone = ada.api("POST", "/undo", {"agent": "ada-tidy", "since": "1h", "apply": True})
    assert "never in shared" in undone["kept"][0]["reason"] and ben.ok("memory_get", id=plan)["content"] == "the plan"


def test_undoing_a_move_does_not_publish_what_was_written_since(team, ada, ben):
    plan = ada.save("the plan", namespace="shared")
    team.agent("ada-tidy", "ada").ok("memory_update", id=plan, namespace="users/ada", content_type="decision")
    ada.ok("memory_update", id=plan, content="the plan, and a rude remark")
    undone = ada.api("POST", "/undo", {"agent": "ada-tidy", "since": "1h", "apply": True})
    assert "never in shared" in undone["kept"][0]["reason"] and "not found" in ben.refused("memory_get", id=plan)
    assert ada.ok("memory_get", id=plan)["content_type"] == "note"


def test_an_export_that_skips_its_first_page_is_logged_once(root, ben_cli):
    first, _ = ben_cli.save("one"), ben_cli.save("two")
    for _ in range(2):
        assert len(ben_cli.api("POST", "/export/page", {"after": first})["memories"]) == 1
    assert len(root.api("GET", "/audit", {"action": "export"})["entries"]) == 1


def test_an_export_under_way_ends_with_its_key(server, team, ben, cli, tmp_path):
    notes = [f"{n}" for n in range(exporting.PAGE_MEMORIES + 1)]
    (tmp_path / "notes.csv").write_text("\n".join(["content", *notes]))
    cli.text(ben, "import", tmp_path / "notes.csv")
    runtime = server.runtime
    caller = runtime.authenticator.authenticate(ben.token, issuer_of(runtime.settings))
    records = exporting.records(runtime.services, caller, exporting.ExportRequest())
    header_and_first_page = [next(records) for _ in notes]
    assert header_and_first_page[-1].content == notes[-2]
    team.api("DELETE", f"/keys/{ben.key_id}")
    with pytest.raises(Unauthenticated):
        next(records)


def test_the_log_of_an_export_names_nothing_private(root, ben_cli):
    ben_cli.save("one")
    ben_cli.api("POST", "/export/page", {"namespaces": ["users/ben"]})
    (entry,) = root.api("GET", "/audit", {"action": "export"})["entries"]
    assert (entry["target"], entry["detail"]) == ("some namespaces", {})


def test_a_bot_that_takes_over_an_agents_name_does_not_get_its_private_notice(team, root, ben):
    ben.ok("team_board", action="notice", text="zqprivate", namespace="agents/ben-code")
    assert "zqprivate" in ben.call("team_board").text
    root.api("DELETE", "/agents/ben-code")
    for reader in (team.agent("ben-code"), root):
        assert "zqprivate" not in reader.call("team_board").text


def test_a_members_shares_do_not_count_against_the_admins_grants(tmp_path):
    with ThreadServer(tmp_path, account_limits=AccountLimits(grants=3, shares=2)) as server:
        team = server.team()
        root, ben_cli = team.admin(), team.agent("ben-cli", "ben", manage=True)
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
