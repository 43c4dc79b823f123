"""`memhold login` and `logout`, the saved login, and the doctor's check of sign-in."""

import json
import re
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.responses import Response

from memhold.auth.oauth.device_flow import DeviceEndpoint
from memhold.client import config, login, saved_login
from memhold.errors import Forbidden
from tests.support.servers import ThreadServer
from tests.support.sign_in import join


@pytest.fixture(autouse=True)
def _own_logins(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setattr(DeviceEndpoint, "INTERVAL", 0)


def log_in(visitor, decision="approve"):
    def show(link, code):
        assert code in visitor.get(link).text
        visitor.submit(decision=decision)

    return login.log_in(visitor.url, show)


def make_due(saved):
    with saved_login.editing(config.logins_file()) as logins:
        logins[saved.url] = saved._replace(refresh_at=0)


def test_login_then_commands_then_logout(server, team, cli, monkeypatch):
    monkeypatch.setattr(DeviceEndpoint, "INTERVAL", 1)
    visitor, command = join(team, "ada"), [sys.executable, "-m", "memhold", "login", f"{server.url}/mcp", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        visitor.get(next(found[0] for line in process.stderr if (found := re.search(r"http\S+", line))))
        visitor.submit(decision="approve")
        assert json.load(process.stdout)["agent"] == "ada-cli"
    assert stat.S_IMODE(config.logins_file().stat().st_mode) == 0o600
    assert cli.json(None, "save", "We deploy on Tuesdays")["namespace"] == "users/ada"
    assert cli.json(None, "key", "create", "ada-editor")["expires_at"] is None
    assert cli.json(None, "logout")["revoked"]
    assert [key["agent"] for key in team.api("GET", "/keys")["keys"]] == ["ada-editor"]
    assert "No credential" in cli.fails(None, "status", "--url", server.url)
    assert "not logged in" in cli.text(None, "logout", server.url)


def test_a_cancelled_login_saves_nothing(team):
    with pytest.raises(Forbidden, match="cancelled"):
        log_in(join(team, "ada"), "deny")
    assert saved_login.every(config.logins_file()) == {}


def test_logging_in_again_revokes_the_earlier_login(team):
    log_in(join(team, "ada"))
    log_in(join(team, "ben"))
    assert [key["agent"] for key in team.api("GET", "/keys")["keys"]] == ["ben-cli"]


def test_a_login_goes_only_to_its_own_server_and_after_the_environment(server, team, ben, cli):
    log_in(join(team, "ada"))
    assert config.find_target("https://other.example").token is None
    assert cli.json(None, "status", MEMHOLD_TOKEN=ben.token)["agent"] == "ben-code"
    assert cli.json(None, "status", MEMHOLD_URL=f"{server.url}/mcp")["agent"] == "ada-cli"


def test_commands_that_run_at_once_refresh_once(team):
    make_due(saved := log_in(join(team, "ada")))
    before = saved.account
    with ThreadPoolExecutor(8) as pool:
        targets = list(pool.map(lambda _: config.find_target(), range(8)))
    assert len({target.token for target in targets} - {saved.access_token}) == 1
    assert {target.account for target in targets} == {before}
    assert saved_login.every(config.logins_file())[saved.url].refresh_token.split(".")[1] == "2"


def test_a_login_outlasts_its_token_and_an_outage_but_not_a_revocation(own_server, cli):
    saved = log_in(join(team := own_server.team(), "ada"))
    client = config.connect()
    own_server.clock.advance(7200)
    assert client.tool("memory_save", content="We deploy on Tuesdays").result["status"] == "saved"

    make_due(saved_login.every(config.logins_file())[saved.url])
    own_server.stop()
    assert "Cannot reach" in cli.fails(None, "status")
    assert "still logged in" in cli.fails(None, "logout")
    own_server.start()
    assert cli.json(None, "status")["total"] == 1

    team.api("DELETE", "/users/ada")
    assert "has ended. Run `memhold login" in cli.fails(None, "status")
    assert not cli.json(None, "logout", "--forget")["revoked"] and saved_login.every(config.logins_file()) == {}


def test_a_damaged_file_is_named(cli):
    config.logins_file().parent.mkdir(parents=True)
    config.logins_file().write_text('{"version": 1, "logins": [7]}')
    assert "logins.json is damaged" in cli.fails(None, "status")


def sign_in_check(cli, agent):
    [check] = [c for c in json.loads(cli.run(agent, "doctor", "--json").stdout)["checks"] if c["name"] == "sign-in"]
    return check


def test_the_doctor_follows_discovery(server, cli):
    assert sign_in_check(cli, server.operator)["status"] == "pass"


@pytest.mark.parametrize(
    ("public_url", "status", "words"),
    [
        ("http://127.0.0.1:1", "fail", "cannot sign in"),
        ("https://memory.example.com", "warn", "cannot sign in"),
        ("http://memory.example.com", "warn", "not https"),
    ],
)
def test_the_doctor_names_a_wrong_public_url(tmp_path, cli, public_url, status, words):
    with ThreadServer(tmp_path, public_url=public_url) as server:
        check = sign_in_check(cli, server.operator)
    assert check["status"] == status and public_url in check["detail"] and words in check["detail"]
    assert "MEMHOLD_PUBLIC_URL" in check["fix"]


def test_the_doctor_names_the_step_that_a_proxy_hides(own_server, cli):
    for path in ("/register", "/.well-known/oauth-authorization-server"):
        own_server.app.add_route(path, Response(status_code=404))
        check = sign_in_check(cli, own_server.operator)
        assert (check["status"], check["detail"].startswith(f"{path} answered HTTP 404")) == ("fail", True)
