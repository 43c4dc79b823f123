import json

import pytest

from memhold.client.http import Refused
from tests.support.console import press
from tests.support.identity_provider import CLIENT_ID, SECRET, IdentityProvider, person, whoami
from tests.support.servers import ThreadServer
from tests.support.sign_in import Visitor, join


def findings(cli, agent):
    checks = json.loads(cli.run(agent, "sso", "check", "--json").stdout)["checks"]
    return [(check["status"], check["detail"].partition(": ")[2]) for check in checks]


def test_the_command_line_sets_it_up_and_tests_it(server, team, other_provider, cli, people, logged):
    root, provider = team.admin(), other_provider
    flags = ["--issuer", f"{provider.url}/", "--client-id", CLIENT_ID, "--client-secret-stdin", "--domain", "Acme.test"]
    made = cli.json(root, "sso", "set", *flags, "--group", "CN=Eng=eng", stdin=SECRET + "\n")
    assert (made["provider"]["issuer"], made["redirect_uri"]) == (provider.url, f"{server.url}/sso/callback")
    visitor, url = Visitor(server.url), cli.json(root, "sso", "test")["url"]
    page = visitor.get(provider.approve(visitor.get(url).location, person("ada", groups=["CN=Eng", "<b>"])))
    assert "make the new account ada, as member, in eng" in page.text and "b" not in dict(page.tags)
    assert list(people()) == ["root"] and not visitor.signed_in and len(logged("sso.test")) == 1
    page = visitor.get(provider.approve(visitor.get(url).location, person("ada", email_verified=False)))
    assert "would be refused" in page.text
    assert visitor.get(url + "x").status == 403
    changed = cli.json(root, "sso", "set", "--group", "")["provider"]
    assert (changed["groups"], changed["domains"]) == ({}, ["acme.test"]) and changed["tested_at"]
    assert "is off" in cli.text(root, "sso", "remove", "--yes")


def test_the_console_sets_it_up(server, team, other_provider):
    root, provider = join(team, "root", "admin"), other_provider
    root.get("/team/sign-in")
    typed = {"issuer": provider.url, "client_id": CLIENT_ID, "client_secret": SECRET, "domains": "acme.test, b.test"}
    page = press(root, "Save company", **typed, groups="Eng")
    assert "one pair on each line" in page.text and provider.url in page.html and SECRET not in page.html
    assert "is saved" in press(root, "Save company", **typed, groups="Eng = eng").text
    assert "is saved" in press(root, "Save company").text
    assert whoami(server, provider.sign_in(team, person("ada"))) == "ada"
    page = press(root, "Trust these", agent="ci", issuer=provider.url, claims="repository = acme/api")
    assert f"MEMHOLD_AUDIENCE={server.url}/ci/{team.name}" in page.text
    assert "mhp_" in press(root, "Make a token").text and "mhp_" not in root.get("/team/sign-in").text
    for label in ("Remove", "Revoke", "Turn off"):
        press(root, label), press(root, label)
    assert team.api("GET", "/sso")["provider"] is team.api("GET", "/scim")["token_created_at"] is None
    assert team.api("GET", "/trusts")["trusts"] == []


def test_only_an_admin_with_a_lasting_credential_may(team, provider):
    team.user("root", "admin")
    member = team.agent("ben-cli", "ben", manage=True)
    brief = team.agent("brief", "root", manage=True, expires="1d")
    trust = {"agent": "ci", "issuer": provider.url, "claims": {"a": "b"}}
    changes = [("PATCH", "/sso", {"domains": []}), ("POST", "/scim/token", {}), ("POST", "/trusts", trust)]
    others = [("GET", "/sso"), ("DELETE", "/sso"), ("POST", "/sso/test"), ("GET", "/sso/checks"), ("GET", "/scim")]
    for call in (*changes, *others, ("DELETE", "/scim/token"), ("GET", "/trusts"), ("DELETE", "/trusts/x")):
        with pytest.raises(Refused, match="Only an admin"):
            member.api(*call)
    for call in changes:
        with pytest.raises(Refused, match="would outlive"):
            brief.api(*call)


def test_the_secret_is_sealed_never_shown_and_never_sent_to_a_new_issuer(server, team, provider, other_provider):
    with server.runtime.services.store.accounts.read() as tx:
        stored = tx.rows("SELECT * FROM sso_providers")
    assert SECRET not in repr([stored, team.api("GET", "/sso"), team.api("GET", "/audit")])
    for change in ({"issuer": other_provider.url}, {"client_id": "another"}):
        with pytest.raises(Refused, match="client_secret"):
            team.api("PATCH", "/sso", **change)


def test_an_issuer_must_be_allowed_and_speak_only_for_itself(server, team, other_provider):
    provider, elsewhere = other_provider, f"localhost:{other_provider.server_port}"
    for issuer in (f"http://{elsewhere}", f"https://{elsewhere}"):
        with pytest.raises(Refused, match="MEMHOLD_TRUSTED_HOSTS"):
            provider.set_up(team, issuer=issuer)
    assert provider.calls == []
    good = provider.metadata
    for wrong, reason in [
        ({"issuer": "https://accounts.example"}, "another issuer"),
        ({"token_endpoint": f"http://{elsewhere}/token"}, "token_endpoint"),
        ({"authorization_endpoint": "javascript:alert(1)"}, "authorization_endpoint"),
        ({"authorization_endpoint": None}, "cannot sign people in"),
    ]:
        provider.metadata = good | wrong
        with pytest.raises(Refused, match=reason):
            provider.set_up(team)
    provider.metadata = good | {"token_endpoint": f"https://{elsewhere}/token"}
    provider.set_up(team)
    assert "not on the public internet" in provider.sign_in(team, person("ada")).page.text


def test_the_checks_name_what_is_wrong(team, provider, cli):
    root = team.admin()
    assert [status for status, _ in findings(cli, root)] == ["pass", "warn"]
    provider.sign_in(team, person("ada"))
    provider.set_up(team, client_secret="expired")
    assert findings(cli, root) == [("fail", f"{provider.url} refuses the client id or its secret")]
    provider.status = 502
    checks = json.loads(cli.run(root, "doctor", "--json").stdout)["checks"]
    assert [check["status"] for check in checks if "HTTP 502" in check["detail"]] == ["fail"]


def test_a_new_operator_key_needs_the_old_one_as_the_secrets_key(tmp_path):
    server = ThreadServer(tmp_path, trusted_hosts="127.0.0.1")
    with IdentityProvider(server.clock) as provider:
        with server:
            provider.set_up(team := server.team())
        old, server.settings["operator_key"] = server.settings["operator_key"], "n" * 32
        with server:
            assert "MEMHOLD_SECRETS_KEY" in Visitor(server.url).get(f"/sso/{team.name}").text
        server.settings["secrets_key"] = old
        with server:
            assert whoami(server, provider.sign_in(team, person("ada"))) == "ada"
