import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from memhold.server.limits.capacity import Capacity
from tests.support.servers import ThreadServer, wait_until

SMALL = Capacity(requests=8, requests_per_tenant=5, body_bytes_per_tenant=100_000, threads=3, threads_per_tenant=2)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ThreadServer(tmp_path_factory.mktemp("small"), SMALL) as small:
        yield small


@contextmanager
def stuck_saves(server, team, agent, count, content="note"):
    """Saves that wait for the vault, which the test holds. They go through when the block ends."""
    scheduler = server.runtime.scheduler
    total = scheduler.running + scheduler.waiting + count
    with ThreadPoolExecutor(count) as pool, server.runtime.services.store.vault(team.id).write():
        saves = [pool.submit(agent.call, "memory_save", content=f"{n} {content}") for n in range(count)]
        wait_until(lambda: scheduler.running + scheduler.waiting == total)
        yield saves


def test_a_stuck_tenant_leaves_threads_to_the_others(server, team, ada):
    other = server.team().agent("bot")
    with stuck_saves(server, team, ada, SMALL.threads + 1) as saves:
        assert server.runtime.scheduler.running == SMALL.threads_per_tenant
        assert other.save("not held up")
    assert not any(save.result().error for save in saves)


def test_a_tenant_with_too_many_requests_is_shed_alone(server, team, ada):
    other = server.team().agent("bot")
    with stuck_saves(server, team, ada, 5):
        refusal = ada.post("ping")
        assert (refusal.status, refusal.json()["error"]) == (503, "overloaded") and refusal.headers["retry-after"]
        assert other.post("ping").status == 200
    assert ada.ok("memory_status")["total"] == 5


def test_a_full_server_sheds_and_stays_healthy(server, team, ada):
    other = server.team()
    bot = other.agent("bot")
    with stuck_saves(server, team, ada, 5), stuck_saves(server, other, bot, 3):
        assert server.anonymous.send("GET", "/sign-in").status == ada.post("ping").status == 503
        assert server.anonymous.send("GET", "/health").status == 200
    wait_until(lambda: not server.runtime.traffic.tickets)


def test_large_bodies_are_bounded_together_and_small_ones_pass(server, team, ada):
    large = json.dumps({"content": "x" * 150_000}).encode()
    with stuck_saves(server, team, ada, 1, " " * 150_000 + "x"):
        assert ada.client.send("POST", "/api/v1/tools/memory_save", large).status == 503
        assert ada.post("ping").status == 200
    assert ada.client.send("POST", "/api/v1/tools/memory_save", large).status == 200


def test_a_call_that_waits_too_long_is_refused_and_not_run(tmp_path):
    with ThreadServer(tmp_path, Capacity(threads_per_tenant=1, queue_seconds=0.1)) as server:
        team = server.team()
        bot = team.agent("bot")
        with stuck_saves(server, team, bot, 1):
            assert "for its turn" in bot.refused("memory_save", content="too late")
        assert bot.ok("memory_status")["total"] == 1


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
