"""Whose account a company sign-in opens, and what a tenant's rules and suspensions end."""

import pytest

from memhold.client.http import Refused
from memhold.clock import DAY
from tests.support.console import press
from tests.support.identity_provider import person, whoami
from tests.support.oauth import Connector, granted, refused
from tests.support.sign_in import PASSWORD, Visitor, join


def link_own(provider, visitor, claims, password=PASSWORD):
    visitor.get("/account/company")
    page = press(visitor, "Link my", password=password)
    return provider.carry_on(visitor, claims) if page.status == 200 else page


def accept(provider, team, path, claims):
    visitor = Visitor(team.server.url)
    visitor.get(path)
    if press(visitor, "Continue with").status == 200:
        provider.carry_on(visitor, claims)
    return visitor


def status(agent):
    return agent.client.send("GET", "/api/v1/whoami").status


def test_an_existing_account_is_linked_only_by_its_owner(server, team, provider, people):
    ada = join(team, "ada")
    assert whoami(server, provider.sign_in(team, person("ada"))) == "ada-2"
    assert "not your current password" in link_own(provider, ada, person("ada"), "wrong").text
    assert "may not join" in link_own(provider, ada, person("private", email="ada@home.test")).text
    assert "as ada@acme.test" in link_own(provider, ada, person("ada")).text
    assert list(people()) == ["ada"]
    assert whoami(server, provider.sign_in(team, person("ada"))) == "ada"
    assert Visitor(server.url).sign_in(team.name, "ada").path == "/"


def test_a_link_takes_no_identity_from_an_account_in_use_and_ends_with_its_session(server, team, provider):
    Connector(server).connect(provider.sign_in(team, person("ben")))
    ada = join(team, "ada")
    assert "already signs in as ben" in link_own(provider, ada, person("ben")).text
    ada.get("/account/company")
    press(ada, "Link my", password=PASSWORD)
    team.api("PUT", "/users/ada/suspension"), team.api("DELETE", "/users/ada/suspension")
    assert "session has ended" in provider.carry_on(ada, person("ada")).text


def test_nobody_swaps_their_company_account_for_another(server, team, provider):
    ada = provider.sign_in(team, person("ada"))
    ada.get("/account")
    ada.post("/sso/link/own")
    assert "has another company account" in provider.carry_on(ada, person("spare")).text


def test_the_operator_links_by_subject_or_by_a_reset_link(server, team, provider, ada, ben, cli):
    root = team.admin()
    assert "Only the operator" in cli.fails(root, "sso", "link", "ada", "--subject", "id-root")
    cli.text(server.operator, "sso", "link", "ada", "--subject", "id-ada", "--tenant", team.name)
    assert whoami(server, provider.sign_in(team, person("ada"))) == "ada"
    assert "Only the operator" in cli.fails(root, "sso", "unlink", "ada")
    cli.text(server.operator, "sso", "unlink", "ada", "--tenant", team.name)
    assert whoami(server, provider.sign_in(team, person("ada"))) == "ada-2"
    join(team, "ben")
    path = team.api("POST", "/users/ben/reset")["path"]
    assert whoami(server, accept(provider, team, path, person("benjamin"))) == "ben"
    assert status(ben) == 401 and "do not match" in Visitor(server.url).sign_in(team.name, "ben").text
    assert Visitor(server.url).get(path).status == 404


def test_an_admin_who_changes_the_provider_gains_nobodys_account(
    server, team, provider, other_provider, directory, people
):
    root, _ = team.admin(), join(team, "ben")
    provider.sign_in(team, person("ada"))
    team.agent("cy-code", "cy").save("a private note")
    with pytest.raises(Refused, match="Only ada or the operator"):
        root.api("POST", "/users/ada/invitation")
    other_provider.set_up(team)
    assert whoami(server, other_provider.sign_in(team, person("ada"))) == "ada-2"
    for name in ("ada", "ben", "cy"):
        directory.add(name, externalId=f"mine-{name}")
        visitor = other_provider.sign_in(team, person("x", sub=f"mine-{name}"))
        assert whoami(server, visitor) is None and "in use already" in visitor.page.text
    provider.set_up(team)
    assert whoami(server, provider.sign_in(team, person("ada"))) == "ada"


def test_an_admins_invitation_ends_when_the_person_signs_in(server, team, provider, directory):
    directory.add("ada@acme.test")
    path = team.admin().api("POST", "/users/ada/invitation")["path"]
    assert whoami(server, provider.sign_in(team, person("ada"))) == "ada"
    assert Visitor(server.url).get(path).status == 404


def test_groups_and_the_admin_role_follow_the_provider(team, provider, people):
    provider.set_up(team, groups={"Eng": "eng", "SRE": "eng", "Sales": "sales"}, admin_groups=["IT"])
    provider.sign_in(team, person("ada", groups=["SRE", "IT", "Other"]))
    assert (people()["ada"]["role"], people()["ada"]["groups"]) == ("admin", ["eng"])
    team.api("POST", "/groups", name="chess"), team.api("POST", "/groups/chess/members", member="ada")
    provider.sign_in(team, person("ada", groups="Sales"))
    assert (people()["ada"]["role"], people()["ada"]["groups"]) == ("member", ["chess", "sales"])
    provider.sign_in(team, person("ada"))
    assert people()["ada"]["groups"] == ["chess"]


def test_requiring_it_ends_passwords_until_the_operator_says_otherwise(server, team, provider, cli):
    ben, root_browser = join(team, "ben"), join(team, "root", "admin")
    root = team.agent("root-cli", "root", manage=True)
    assert "lock you out" in cli.fails(root, "sso", "set", "--required")
    link_own(provider, root_browser, person("root"))
    assert "reset link: ben" in cli.run(root, "sso", "set", "--required").output
    assert root_browser.signed_in and not ben.signed_in
    assert "passwords are off" in Visitor(server.url).sign_in(team.name, "ben").text
    assert "do not match" in Visitor(server.url).sign_in(team.name, "ben", "wrong").text
    path, invited = root.api("POST", "/users/cy/invitation")["path"], Visitor(server.url)
    assert "password" not in invited.get(path).form().values
    assert invited.post(path, password=PASSWORD).status == 403
    assert whoami(server, accept(provider, team, path, person("cyril"))) == "cy"
    provider.status = 500
    cli.text(server.operator, "sso", "set", "--optional", "--tenant", team.name)
    assert Visitor(server.url).sign_in(team.name, "ben").path == "/"


def test_access_pauses_without_a_fresh_company_sign_in(server, team, provider):
    with pytest.raises(Refused, match="only while"):
        team.api("PATCH", "/sso", max_age="7d")
    assert team.api("PATCH", "/sso", required=True, max_age="168h")["provider"]["max_age"] == "7d"
    browser, connector = provider.sign_in(team, person("ada")), Connector(server)
    team._people.add("ada")
    tokens, key, bot = connector.connect(browser), team.agent("ada-code", "ada"), team.agent("bot")
    server.clock.advance(7 * DAY - 60)
    tokens = granted(connector.refresh(tokens))
    server.clock.advance(60)
    assert (browser.signed_in, connector.works(tokens), status(key), status(bot)) == (False, False, 401, 200)
    assert refused(connector.refresh(tokens)) == (400, "invalid_grant")
    provider.sign_in(team, person("ada"))
    assert (browser.signed_in, connector.works(tokens), status(key)) == (False, True, 200)


@pytest.mark.parametrize("by", ["admin", "scim"])
def test_a_suspension_stops_everything_and_can_be_reversed(server, team, provider, directory, cli, logged, by):
    root, browser, connector = team.admin(), provider.sign_in(team, person("ada")), Connector(server)
    team._people.add("ada")
    tokens, key, scim_id = connector.connect(browser), team.agent("ada-code", "ada"), directory.add("ada@acme.test")
    note = key.save("Only mine")
    cli.text(root, "user", "suspend", "ada") if by == "admin" else directory.set_active(scim_id, False)
    assert (browser.signed_in, status(connector.agent(tokens)), status(key)) == (False, 403, 403)
    assert "access_token" not in connector.refresh(tokens).json()
    assert "suspended" in provider.sign_in(team, person("ada")).page.text
    if by == "admin":
        directory.set_active(scim_id, True)
        assert status(key) == 403
    cli.text(root, "user", "resume", "ada") if by == "admin" else directory.set_active(scim_id, True)
    assert key.ok("memory_get", id=note)["content"] == "Only mine"
    assert connector.works(granted(connector.refresh(tokens)))
    assert [len(logged(action)) for action in ("user.suspend", "sso.refuse", "user.resume")] == [1, 1, 1]


def test_who_may_suspend_whom(server, team, cli):
    root, ben = join(team, "root", "admin"), join(team, "ben")
    assert "Only an admin" in cli.fails(team.agent("ben-cli", "ben", manage=True), "user", "suspend", "root")
    assert "your own" in cli.fails(team.agent("root-cli", "root", manage=True), "user", "suspend", "root")
    root.get("/team")
    assert "Suspended ben" in press(root, "Suspend").text and not ben.signed_in
    assert "suspended" in ben.sign_in(team.name, "ben").text
    press(root, "Resume")
    assert ben.sign_in(team.name, "ben").path == "/"
