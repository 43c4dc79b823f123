from memhold.clock import DAY
from memhold.memory.conflicts import hints
from memhold.memory.upkeep import scan, schedule
from tests.support.servers import wait_until
from tests.support.upkeep import NEW, OLD


def test_overdue_upkeep_runs_after_a_start_and_archives_only_for_a_tenant_that_opted_in(own_server, monkeypatch):
    monkeypatch.setattr(hints, "examine", lambda *_, **__: [])
    careful, tidy = own_server.team(), own_server.team()
    tidy.api("PATCH", "/policy", auto_sweep=True)
    ada, ben = careful.agent("ada-code", "ada"), tidy.agent("ben-code", "ben")
    for agent in (ada, ben):
        agent.save("Pick up from the failing test.", content_type="handoff")
        agent.save(OLD)
        agent.save(NEW)
        agent.search("staging port")
    own_server.stop()
    own_server.clock.advance(31 * DAY)
    own_server.start()
    upkeep = schedule.Schedule(own_server.runtime.services, first_look=0.01, rest=0.01)
    upkeep.start()

    wait_until(lambda: all(agent.api("GET", "/conflicts")["total"] for agent in (ada, ben)), "the scan")
    wait_until(lambda: all(agent.api("GET", "/report")["last_upkeep"] for agent in (ada, ben)), "upkeep")
    upkeep.stop()
    assert (ada.timeline(), ben.timeline()) == ([3, 2, 1], [3, 2])
    (swept,) = ben.api("GET", "/report")["sweeps"]
    assert ben.ok("memory_sweep", undo=swept["batch"])["restored"] == [1]

    last = ada.api("GET", "/report")["last_upkeep"]
    own_server.clock.advance(DAY / 2)
    assert not own_server.runtime.upkeep.run_due()
    assert ada.api("GET", "/report")["last_upkeep"] == last


def test_the_scan_and_the_count_of_searches_outlast_a_stop(own_server):
    team = own_server.team()
    ada = team.agent("ada-code", "ada")
    for text in ("The van is green.", "Lunch is late.", OLD):
        ada.save(text)
    ada.search("van")
    ada.settle()
    assert scan.step(own_server.runtime.services, team.id, "users/ada", size=2) == 2
    own_server.stop()
    own_server.start()
    assert scan.backlog(own_server.runtime.services, team.id, ["users/ada"]) == {"users/ada": 1}
    assert ada.api("GET", "/report")["searches"]["total"] == 1
