import pytest

from memhold.client.http import Refused
from tests.support.servers import ThreadServer


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    with ThreadServer(tmp_path_factory.mktemp("limited"), rate_limit=2, tenant_rate_limit=3) as server:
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


def test_calls_come_back_with_time_and_not_with_the_clock(limited, monkeypatch):
    bot, now = limited.team().agent("bot"), [1e9]
    monkeypatch.setattr(limited.runtime._rates, "_timer", lambda: now[0])
    assert statuses(bot, 3) == [200, 200, 429]
    limited.clock.advance(3600)
    assert statuses(bot, 1) == [429]
    now[0] += 30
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
