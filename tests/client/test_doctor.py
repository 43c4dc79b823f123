import json
import os
import subprocess

import pytest

from tests.support.servers import Agent, free_port


def checks(cli, agent, *flags, **variables):
    done = cli.run(agent, "doctor", "--json", *flags, **variables)
    report = json.loads(done.stdout)
    assert (done.exit_code == 0) == report["ok"]
    assert all(check["fix"] for check in report["checks"] if check["status"] != "pass")
    return report["ok"], {check["name"]: check for check in report["checks"]}


def test_a_healthy_server_passes_and_keeps_nothing(cli, server, team, ada):
    ok, found = checks(cli, ada)
    assert ok and {"configuration", "key files", "health", "clock", "tools", "round trip"} <= set(found)
    assert server.operator.api("GET", f"/tenants/{team.name}")["usage"]["memories"] == 0


def test_a_read_only_key_passes_with_a_note(cli, team):
    ok, found = checks(cli, team.agent("reader", read_only=True))
    assert ok and "read-only" in found["round trip"]["detail"]


def test_each_failure_is_named(cli, server, ada):
    for agent, variables, failing in [
        (Agent(server.url, "mhk_unknown"), {}, "credential"),
        (Agent(f"http://127.0.0.1:{free_port()}", ada.token), {}, "health"),
        (None, {"MEMHOLD_URL": server.url}, "configuration"),
        (None, {"MEMHOLD_URL": "not a url"}, "configuration"),
    ]:
        ok, found = checks(cli, agent, **variables)
        assert not ok and found[failing]["status"] == "fail"


def test_clock_skew_is_noticed(cli, own_server):
    ada = own_server.team().agent("ada-code", "ada")
    own_server.clock.advance(600)
    assert "600 seconds behind" in checks(cli, ada)[1]["clock"]["detail"]


def test_a_key_file_that_others_can_read_fails_a_strict_run(cli, ada, tmp_path):
    (key := tmp_path / "owner.key").write_text(ada.token)
    key.chmod(0o644)
    assert checks(cli, ada, MEMHOLD_DATA=tmp_path)[0]
    ok, found = checks(cli, ada, "--strict", MEMHOLD_DATA=tmp_path)
    assert not ok and "chmod 600" in found["key files"]["fix"]


@pytest.mark.services
def test_mnemons_own_doctor_passes(server, ada):
    environment = os.environ | {"MNEMON_REMOTE_URL": f"{server.url}/mcp", "MNEMON_LOCAL_TOKEN": ada.token}
    done = subprocess.run(["mnemon", "doctor"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert ada.timeline() == [] and len(ada.timeline(state="forgotten")) == 1
