import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from memhold.server.limits import scheduler, traffic
from tests.support.servers import wait_until


@contextmanager
def stuck_saves(server, team, agent, count, content="note"):
    """Saves that wait for the vault, which the test holds. They go through when the block ends."""
    with ThreadPoolExecutor(count) as pool, server.runtime.services.store.vault(team.id).write():
        saves = [pool.submit(agent.call, "memory_save", content=f"{n} {content}") for n in range(count)]
        wait_until(lambda: server.runtime.scheduler.running + server.runtime.scheduler.waiting == count)
        yield saves


def test_a_stuck_tenant_leaves_threads_to_the_others(server, team, ada):
    other = server.team().agent("bot")
    with stuck_saves(server, team, ada, scheduler.THREADS + 4) as saves:
        assert server.runtime.scheduler.running == scheduler.THREADS_A_TENANT
        assert other.save("not held up")
    assert not any(save.result().error for save in saves)


def test_a_tenant_with_too_many_requests_is_shed_alone(server, team, ada, monkeypatch):
    monkeypatch.setattr(traffic, "MOST_REQUESTS_A_TENANT", 5)
    other = server.team().agent("bot")
    with stuck_saves(server, team, ada, 5):
        refusal = ada.post("ping")
        assert (refusal.status, refusal.json()["error"]) == (503, "overloaded") and refusal.headers["retry-after"]
        assert other.post("ping").status == 200
    assert ada.ok("memory_status")["total"] == 5


def test_a_full_server_sheds_and_stays_healthy(server, team, ada, monkeypatch):
    monkeypatch.setattr(traffic, "MOST_REQUESTS", 5)
    with stuck_saves(server, team, ada, 5):
        assert server.anonymous.send("GET", "/sign-in").status == ada.post("ping").status == 503
        assert server.anonymous.send("GET", "/health").status == 200
    wait_until(lambda: not server.runtime.traffic.tickets)


def test_large_bodies_are_bounded_together_and_small_ones_pass(server, team, ada, monkeypatch):
    monkeypatch.setattr(traffic, "BODY_BYTES_A_TENANT", 100_000)
    large = json.dumps({"content": "x" * 150_000}).encode()
    with stuck_saves(server, team, ada, 1, " " * 150_000 + "x"):
        assert ada.client.send("POST", "/api/v1/tools/memory_save", large).status == 503
        assert ada.post("ping").status == 200
    assert ada.client.send("POST", "/api/v1/tools/memory_save", large).status == 200


def test_a_call_that_waits_too_long_is_refused_and_not_run(server, team, ada, monkeypatch):
    monkeypatch.setattr(scheduler, "WAIT_SECONDS", 0.1)
    with stuck_saves(server, team, ada, scheduler.THREADS_A_TENANT):
        assert "for its turn" in ada.refused("memory_save", content="too late")
    assert ada.ok("memory_status")["total"] == scheduler.THREADS_A_TENANT


def test_a_flooding_tenant_and_a_quiet_one_both_get_every_answer(server, ada):
    quiet, done = server.team().agent("bot"), threading.Event()

    def flood(name):
        saved = []
        while not done.is_set() or not saved:
            saved.append(ada.save(f"{name} {len(saved)} " + "some words to index. " * 300))
        return saved

    with ThreadPoolExecutor(4) as pool:
        floods = [pool.submit(flood, name) for name in "abcd"]
        try:
            assert [quiet.save(f"note {n}") for n in range(15)] == list(range(1, 16))
        finally:
            done.set()
    assert ada.ok("memory_status")["total"] == sum(len(future.result()) for future in floods)
    ada.api("POST", "/erase", {"namespace": "users/ada"})
