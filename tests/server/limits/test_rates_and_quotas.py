import pytest

from memhold.client.http import Refused
from tests.support.servers import MovableClock, ThreadServer
from tests.support.sign_in import join


@pytest.fixture(scope="module")
def timer():
    return MovableClock()


@pytest.fixture(scope="module")
def limited(tmp_path_factory, timer):
    with ThreadServer(tmp_path_factory.mktemp("limited"), timer=timer, rate_limit=2, tenant_rate_limit=3) as server:
        yield server


def statuses(agent, count):
    return [agent.client.send("GET", "/api/v1/whoami").status for _ in range(count)]


def test_a_credential_and_a_tenant_each_have_a_rate(limited):
    team = limited.team()
    first, second, stranger = team.agent("first"), team.agent("second"), limited.team().agent("first")
    assert statuses(first, 5) == [200, 200, 429, 429, 429]
    refusal = first.post("tools/list")
    assert refusal.status == 429 and 0 < int(refusal.headers["retry-after"]) <= 30
    assert "credential" in refusal.json()["message"]
    assert statuses(second, 2) == [200, 429]
    assert "team" in second.post("tools/list").json()["message"]
    assert statuses(stranger, 2) == [200, 200] and set(statuses(limited.operator, 5)) == {200}


def test_calls_come_back_with_time_and_not_with_the_clock(limited, timer):
    bot = limited.team().agent("bot")
    assert statuses(bot, 3) == [200, 200, 429]
    limited.clock.advance(3600)
    assert statuses(bot, 1) == [429]
    timer.advance(30)
    assert statuses(bot, 2) == [200, 429]


@pytest.mark.parametrize(("quota", "named"), [({"max_memories": 2}, "2 memories"), ({"max_bytes": 250}, "250 bytes")])
def test_a_quota_refuses_writes_and_nothing_else(server, team, ada, quota, named):
    server.operator.api("PATCH", f"/tenants/{team.name}", quota)
    first, second = ada.save("a" * 100), ada.save("b " * 50)
    assert named in ada.refused("memory_save", content="c" * 100)
    assert ada.timeline() == [second, first]
    assert "a" * 100 in str(list(ada.client.stream("GET", "/export")))
    ada.ok("memory_forget", id=first)
    ada.ok("memory_forget", id=first, erase=True)
    assert ada.save("c" * 100)


def test_a_quota_of_agents(server, team, ada, cli):
    cli.text(server.operator, "tenant", "quota", team.name, "--agents", 1)
    with pytest.raises(Refused, match="quota of 1 agents"):
        team.agent("another")
    assert team.agent("ada-code").ok("memory_status")


def test_a_suspended_tenant_keeps_its_memories(server, team, ada, cli):
    kept = ada.save("kept")
    cli.text(server.operator, "tenant", "suspend", team.name)
    assert "suspended" in cli.fails(ada, "status")
    cli.text(server.operator, "tenant", "resume", team.name)
    assert ada.timeline() == [kept]


def fill_quota(server, team):
    server.operator.api("PATCH", f"/tenants/{team.name}", {"max_memories": 1, "max_bytes": 1, "max_agents": 1})


def test_over_every_quota_each_way_of_reading_and_deleting_works(server, team, ada, cli):
    admin, bot = team.admin(), team.agent("bot")
    team.grant("agent:bot", "shared", "propose")
    first, second, third, _ = (ada.save(f"Parcel {word}", namespace="shared") for word in ("a", "b", "c", "d"))
    batch = cli.json(ada, "import", "-", stdin='{"content": "imported"}')["import_id"]
    waiting = bot.save("proposed", namespace="shared")
    fill_quota(server, team)

    assert ada.search("parcel") and ada.ok("memory_get", id=first) and ada.ok("memory_context")
    browser = join(team, "ada")
    assert "Parcel a" in browser.get("/memories").text
    assert "imported" in str(list(ada.client.stream("GET", "/export")))
    browser.get(f"/memories/{first}")
    assert browser.post(f"/memories/{first}/forget").status == 200
    admin.ok("memory_review", action="approve", id=bot.ok("memory_forget", id=second)["proposal"])
    admin.ok("memory_review", action="reject", id=waiting)
    ada.ok("memory_forget", id=third, erase=True)
    assert ada.api("POST", "/undo", {"batch": batch, "apply": True})["memories"] == 1
    assert ada.api("POST", "/imports/erase", {"import_id": batch})["erased"] == 1
    assert len(ada.timeline()) == 1
    assert admin.api("POST", "/erase", {"namespace": "shared"})["erased"] == 3
    assert admin.api("DELETE", "/agents/bot")


def test_revisions_that_change_no_text_cannot_grow_a_vault_beyond_its_quota(server, team, ada):
    first, second = ada.save("one"), ada.save("two")
    fill_quota(server, team)
    assert "quota" in ada.refused("memory_pin", id=first)
    assert "quota" in ada.refused("memory_update", id=first, session="another")
    ada.ok("memory_forget", id=second)
    assert "quota" in ada.refused("memory_update", id=second, restore=True)


@pytest.mark.parametrize("forgetting", [False, True])
def test_undoing_again_and_again_cannot_grow_a_vault_beyond_its_quota(server, team, ada, ben, forgetting):
    note = ada.save("the truth", namespace="shared")
    ben.ok("memory_update", id=note, content="nonsense")
    fill_quota(server, team)
    chosen = {"agent": "ben-code", "since": "1h"}
    for _ in range(3):
        undone = ada.api("POST", "/undo", chosen | {"apply": True})
        assert undone["memories"] == 1
        if forgetting:
            ben.ok("memory_forget", id=note)
        else:
            chosen = {"batch": undone["batch"]}
    for apply in (False, True):
        undone = ada.api("POST", "/undo", chosen | {"apply": apply})
        assert undone["memories"] == 0 and "quota is full" in undone["kept"][0]["reason"]
    server.operator.api("PATCH", f"/tenants/{team.name}", {"max_bytes": 0})
    assert ada.api("POST", "/undo", chosen | {"apply": True})["memories"] == 1
