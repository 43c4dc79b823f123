"""Two real nodes behind nginx, on a primary with a synchronous standby. Clients write throughout."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from memhold.client.http import Unreachable
from tests.support import postgres
from tests.support.servers import Agent, ProcessServer, wait_until

pytestmark = pytest.mark.services

CLIENTS = 4


class Writers:
    """`acknowledged` holds each id that a reply gave, with the text that it was given for."""

    def __init__(self, url, token):
        self.url, self.token, self.acknowledged, self.stopping = url, token, [], threading.Event()

    def write(self, client):
        agent = Agent(self.url, self.token)
        for number in itertools.count():
            if self.stopping.is_set():
                return
            text = f"Client {client} wrote line {number}"
            try:
                response = agent.post("tools/call", {"name": "memory_save", "arguments": {"content": text}})
            except Unreachable:
                continue
            assert response.status in (200, 502, 503), response
            if response.status != 200:
                self.stopping.wait(0.05)
            elif (result := response.json()["result"]).get("isError"):
                assert "Try again" in result["content"][0]["text"]
            else:
                self.acknowledged.append((result["structuredContent"]["id"], text))

    def carry_on(self, saves=25):
        goal = len(self.acknowledged) + saves
        wait_until(lambda: len(self.acknowledged) >= goal, "more saves")


def test_no_acknowledged_write_is_lost_with_a_node_and_then_the_primary(tmp_path):
    with ExitStack() as stack:
        primary = stack.enter_context(postgres.Postgres())
        database = primary.new_database()
        standby = stack.enter_context(postgres.Postgres(standby_of=primary))
        primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
        primary.sql("SELECT pg_reload_conf()")
        wait_until(lambda: primary.sql("SELECT 1 FROM pg_stat_replication WHERE sync_state = 'sync'"), "the standby")

        balancer = postgres.Balancer()
        url = f"postgresql://{postgres.OWNER}@127.0.0.1:{primary.port},127.0.0.1:{standby.port}/{database}"
        shared = {"MEMHOLD_DATABASE_URL": url, "MEMHOLD_PUBLIC_URL": balancer.address}
        first, second = (ProcessServer(tmp_path / name, **shared) for name in ("first", "second"))
        threads = stack.enter_context(ThreadPoolExecutor(CLIENTS))
        list(threads.map(stack.enter_context, (first, second)))
        stack.enter_context(balancer.over(first, second))

        team = first.team()
        admin = team.admin()
        writers = Writers(balancer.address, admin.token)
        stack.callback(writers.stopping.set)
        running = [threads.submit(writers.write, client) for client in range(CLIENTS)]
        writers.carry_on()
        assert all("memory_save" in node.log.read_text() for node in (first, second))

        first.kill()
        writers.carry_on()
        first.start()
        writers.carry_on()

        primary.kill()
        wait_until(lambda: second.anonymous.send("GET", "/health").status == 503, "health to fail")
        standby.sql("SELECT pg_promote()")
        writers.carry_on()
        writers.stopping.set()
        for client in running:
            client.result()

        for node in (first, second):
            wait_until(lambda node=node: node.anonymous.send("GET", "/health").status == 200, "recovery")
        reader = Agent(balancer.address, admin.token)
        assert [(i, reader.ok("memory_get", id=i)["content"]) for i, _ in writers.acknowledged] == writers.acknowledged
        assert reader.api("GET", "/audit/verify")["ok"]
        reader.settle()
        assert reader.search(writers.acknowledged[0][1])[0] == writers.acknowledged[0][0]
