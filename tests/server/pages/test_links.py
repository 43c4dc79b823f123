"""Invitations and resets."""

from memhold.clock import DAY
from tests.support.oauth import Connector
from tests.support.sign_in import PASSWORD, Visitor, join


def test_an_invitation_works_once(server, team, cli):
    admin, visitor = team.admin(), Visitor(server.url)
    url = cli.json(admin, "user", "invite", "cy", "--role", "admin")["url"]
    assert url.startswith(f"{server.url}/invitation/")
    assert "invited" in cli.text(admin, "user", "list")
    assert f"Join {team.name}" in Visitor(server.url).get(url).text
    visitor.get(url)
    assert "8 to 256 characters" in visitor.submit(password="short").text
    visitor.submit(password=PASSWORD)
    assert visitor.signed_in
    assert Visitor(server.url).get(url).status == 404
    cy = admin.api("GET", "/users")["users"][0]
    assert (cy["name"], cy["role"], cy["sign_in"]) == ("cy", "admin", "password")
    assert "already joined" in cli.fails(admin, "user", "invite", "cy")


def test_a_link_ends_by_time_replacement_or_removal(server, team, cli):
    first, second, other = (team.api("POST", f"/users/{name}/invitation")["path"] for name in ("cy", "cy", "di"))
    team.api("DELETE", "/users/di")
    assert [Visitor(server.url).get(path).status for path in (first, second, other)] == [404, 200, 404]
    server.clock.advance(7 * DAY)
    assert "expired" in Visitor(server.url).get(second).text
    assert "30 days at most" in cli.fails(team.admin(), "user", "invite", "cy", "--expires", "never")


def test_no_link_lets_an_admin_into_someones_private_memories(server, team, cli, ada):
    admin = team.admin()
    assert "Only ada or the operator" in cli.fails(admin, "user", "invite", "ada")
    assert "Only ada or the operator" in cli.fails(admin, "user", "reset", "ada")
    kept = cli.json(admin, "user", "invite", "cy")["url"]
    team.api("POST", "/keys", agent="cy-code", user="cy")
    assert Visitor(server.url).get(kept).status == 404


def test_only_a_lasting_managing_credential_makes_links(team, cli, ada):
    team.admin()
    assert "may not manage" in cli.fails(ada, "user", "reset", "ada")
    member = team.agent("ada-cli", "ada", manage=True)
    assert "Only an admin" in cli.fails(member, "user", "invite", "cy")
    assert "Only the operator" in cli.fails(member, "user", "reset", "ada", "--clear-totp")
    assert "/reset/" in cli.text(member, "user", "reset", "ada")
    brief = team.agent("root-cli", "root", manage=True, expires="1h")
    assert "outlive" in cli.fails(brief, "user", "invite", "cy")
    assert "outlive" in cli.fails(brief, "user", "add", "cy", "--password-stdin", stdin=PASSWORD)
    assert [user["name"] for user in team.api("GET", "/users")["users"]] == ["ada", "root"]


def test_a_reset_ends_sessions_and_on_request_grants(server, team, ada):
    connector = Connector(server)
    earlier = join(team, "ada")
    tokens = connector.connect(earlier)
    for end_grants in (None, "true"):
        assert connector.works(tokens) and ada.ok("memory_status")
        visitor = Visitor(server.url)
        visitor.get(team.api("POST", "/users/ada/reset")["path"])
        visitor.submit(password="nine blue teapots", end_grants=end_grants)
        assert visitor.signed_in and not earlier.signed_in
    assert not connector.works(tokens) and ada.post("ping").status == 401
    assert earlier.sign_in(team.name, "ada").status == 400


def test_a_first_password_comes_from_standard_input(server, team, cli):
    add = ("user", "add", "cy", "--tenant", team.name, "--password-stdin")
    assert "8 to 256" in cli.fails(server.operator, *add, stdin="\n")
    cli.text(server.operator, *add, stdin="caf\u00e9 au lait\n")
    visitor = Visitor(server.url)
    visitor.sign_in(team.name, "cy", "cafe\u0301 au lait")
    assert visitor.signed_in
