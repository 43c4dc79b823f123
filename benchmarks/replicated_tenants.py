"""Memory, file descriptors and idle CPU of one server that copies many tenants to a bucket. It needs `weed` on PATH.

python -m benchmarks.replicated_tenants [--tenants 1000]
"""

import argparse
import resource
import shutil
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil

from benchmarks.replication import fill
from memhold.auth.context import Context
from memhold.auth.manage import keys
from memhold.auth.principals import Operator
from memhold.engine.models.model_files import DEFAULT_MODEL, label_of
from memhold.memory.upkeep.schedule import LOOK_SECONDS
from memhold.schemas.keys import NewKey
from memhold.storage.sqlite.store import SqliteStore
from tests.support.replicas import new_tenant
from tests.support.s3 import FaultyProxy, S3Server
from tests.support.servers import Agent, ProcessServer, wait_until

DESCRIPTORS = 1024


def prepare(server: ProcessServer, tenants: int, memories: int) -> list[Agent]:
    """Every vault starts as a copy of one."""
    agents = []
    with closing(SqliteStore(server.data)) as store:
        fill(store, first := new_tenant(store, "team0"), memories, label_of(DEFAULT_MODEL))
        with store.files.closed(first):
            for number in range(tenants):
                if number:
                    shutil.copy(store.path(first), store.path(new_tenant(store, f"team{number}")))
        for number in range(tenants):
            request = NewKey(tenant=f"team{number}", agent="bot")
            agents.append(Agent(server.url, keys.create(Context(store, store.clock), Operator(), request).token))
    return agents


class Watch:
    """The peaks of gunicorn's master and worker together. Pages that they share count once."""

    def __init__(self, server: ProcessServer) -> None:
        self.processes = [master := psutil.Process(server.process.pid), *master.children()]
        self.megabytes = self.descriptors = 0.0
        self.ended = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes)

    def _run(self) -> None:
        while not self.ended.wait(0.5):
            self.megabytes = max(self.megabytes, sum(p.memory_full_info().pss for p in self.processes) / 1e6)
            self.descriptors = max(self.descriptors, *(process.num_fds() for process in self.processes))


def use(agent: Agent) -> None:
    agent.save(f"The staging database of key {agent.token[-6:]} listens on port {time.time_ns() % 60000}.")
    assert agent.search("which port does staging use")


def measure(name: str, server: ProcessServer, agents: list[Agent], proxy: FaultyProxy, idle: float) -> None:
    def is_copied() -> bool:
        time.sleep(1)
        return not server.operator.api("GET", "/backup/status")["lag_seconds"]

    with server:
        watch, began = Watch(server), time.monotonic()
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(use, agents))
        wait_until(lambda: is_copied() and is_copied(), "the copies", 3600)
        took = time.monotonic() - began
        time.sleep(LOOK_SECONDS + 15)  # until the counts of those searches have been written
        cpu, requests = watch.cpu_seconds(), proxy.requests.total()
        time.sleep(idle)
        cpu, requests = (watch.cpu_seconds() - cpu) / idle, proxy.requests.total() - requests
        watch.ended.set()
    print(
        f"| {name} | {took:.0f} s | {watch.megabytes:.0f} MB | {watch.descriptors} | {cpu:.1%} | {requests} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tenants", type=int, default=1000)
    parser.add_argument("--memories", type=int, default=200)
    parser.add_argument("--idle", type=float, default=30, help="seconds")
    arguments = parser.parse_args()
    with S3Server() as s3, FaultyProxy(s3) as proxy, tempfile.TemporaryDirectory() as folder:
        server = ProcessServer(folder, **s3.variables(endpoint=proxy.url))
        agents = prepare(server, arguments.tenants, arguments.memories)
        resource.setrlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))
        print("| each tenant saves and searches | took | peak memory | peak descriptors | idle CPU | idle requests |")
        print("|---|---|---|---|---|---|")
        measure("during the first upload of all", server, agents, proxy, arguments.idle)
        shutil.rmtree(server.data)
        measure("after a lost disk", server, agents, proxy, arguments.idle)


if __name__ == "__main__":
    main()
