import json
import re
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.servers import Agent, ThreadServer

METRICS_KEY = "metrics-key-for-tests-0123456789abcdef"


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    with ThreadServer(tmp_path_factory.mktemp("watched"), metrics_key=METRICS_KEY) as server:
        yield server


def test_metrics_are_not_public(watched):
    scraper = Agent(watched.url, METRICS_KEY)
    callers = [watched.anonymous, watched.team().admin().client, watched.operator.client, scraper.client]
    assert [caller.send("GET", "/metrics").status for caller in callers] == [401, 403, 200, 200]
    assert scraper.client.send("GET", "/api/v1/tenants").status == 401


@pytest.mark.sqlite
def test_metrics_count_calls_under_bounded_labels(watched):
    ada = watched.team("zqteam").agent("zqagent", "zquser")
    ada.save("one")
    ada.client.tool("memory_save", content="two")
    ada.refused("memory_get", id=99)
    ada.refused("zqtool")
    ada.client.send("GET", "/zqpath")
    form = watched.anonymous.send("GET", "/sign-in")
    csrf = re.search(r'name="csrf" value="(\w+)"', form.body.decode())[1]
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Cookie": form.headers["set-cookie"].split(";")[0]}
    watched.anonymous.send("POST", "/sign-in", f"csrf={csrf}&team=zqteam&username=zquser&password=no".encode(), headers)

    text = watched.operator.client.send("GET", "/metrics").body.decode()
    families = text_string_to_metric_families(text)
    values = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
    assert "zq" not in text
    assert (
        values["memhold_tool_calls_total", "memory_save", "ok"]
        == values["memhold_call_seconds_count", "memory_save"]
        == 2
    )
    assert values["memhold_tool_calls_total", "memory_get", "not_found"] == 1
    assert values["memhold_sign_in_failures_total", "refused"] == values["memhold_healthy",] == 1
    assert values["memhold_sign_in_failures_total", "throttled"] == 0
    assert values["memhold_calls_waiting",] == 0 and values["memhold_disk_free_bytes",] > 0


@pytest.mark.sqlite
def test_the_operators_doctor_names_a_damaged_vault(own_server, cli):
    def checks():
        report = json.loads(cli.run(own_server.operator, "doctor", "--json").stdout)
        return {check["name"]: check for check in report["checks"]}

    sound, broken = own_server.team("sound").agent("bot"), own_server.team("broken")
    broken.agent("bot").save("a note")
    sound.save("a note")
    sound.settle()
    assert [checks()[name]["status"] for name in ("disk", "model", "integrity")] == ["pass"] * 3
    own_server.stop()
    with (own_server.data / "vaults" / f"{broken.id}.sqlite").open("r+b") as vault:
        vault.seek(8192)
        vault.write(b"\xff" * 40960)
    own_server.start()
    assert "1 of 2 vault(s) cannot be used. broken:" in checks()["integrity"]["detail"]
    assert own_server.anonymous.send("GET", "/health").status == 200 and sound.timeline() == [1]


def test_the_operators_doctor_finds_no_damage_in_a_vault_that_changed_since_it_was_read(own_server):
    bot = own_server.team().agent("bot")
    for day in range(3):
        saved = [bot.save(f"Parcel {number} left on day {day}") for number in range(8)]
        bot.settle()
        assert bot.search("parcel")
        bot.ok("memory_forget", id=saved[0], erase=True)
        assert own_server.operator.api("GET", "/diagnosis/vaults")["problems"] == {}


def test_the_manual_names_every_metric_and_no_other(watched):
    watched.team().agent("bot").save("one")
    text = watched.operator.client.send("GET", "/metrics").body.decode()
    served = {name for name in re.findall(r"^# TYPE (memhold_\w+)", text, re.M) if not name.endswith("_created")}
    pages = [page.read_text() for page in (Path(__file__).parents[2] / "docs").glob("*.md")]
    (manual,) = (page for page in pages if "memhold_healthy" in page)
    assert set(re.findall(r"`(memhold_\w+)", manual)) == served
