"""A long run of many clients, and a flood beside a quiet tenant. Linux only, and all on loopback.

`soak` replicates to SeaweedFS, which must be on PATH. The texts are invented.
"""

import argparse
import multiprocessing
import os
import random
import resource
import statistics
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import psutil

from benchmarks.importing import Prose
from benchmarks.systems import Connection
from tests.support.s3 import S3Server
from tests.support.servers import Agent, ProcessServer, wait_until

PROSE = Prose()


class Meter:
    """Samples the server's processes twice a second. Memory is their proportional set size."""

    def __init__(self, server: ProcessServer) -> None:
        self._master = psutil.Process(server.process.pid)
        self.megabytes: list[float] = []
        self.descriptors = 0
        threading.Thread(target=self._sample, daemon=True).start()

    def _sample(self) -> None:
        while self._master.is_running():
            with suppress(psutil.Error):
                processes = [self._master, *self._master.children(recursive=True)]
                self.megabytes.append(sum(process.memory_full_info().pss for process in processes) / 2**20)
                self.descriptors = max(self.descriptors, *(process.num_fds() for process in processes))
            time.sleep(0.5)


@contextmanager
def replicated_server() -> Iterator[ProcessServer]:
    with tempfile.TemporaryDirectory() as folder, S3Server() as s3, ProcessServer(folder, **s3.variables()) as server:
        (worker,) = psutil.Process(server.process.pid).children()
        resource.prlimit(worker.pid, resource.RLIMIT_NOFILE, (1024, 1024))
        yield server


def fill(agent: Agent, count: int) -> None:
    run = agent.api("POST", "/imports/begin", {"source": "load"})["import_id"]
    for start in range(0, count, 200):
        items = [PROSE.memory(number) for number in range(start, min(start + 200, count))]
        agent.api("POST", "/imports/items", {"import_id": run, "items": items})
    agent.api("POST", "/imports/finish", {"import_id": run})


def soak(arguments: argparse.Namespace) -> None:
    """Each client keeps 25 memories, then rewrites them, so that growth in memory is not growth in data."""
    with replicated_server() as server:
        teams = [server.team() for _ in range(10)]
        agents = [teams[n % len(teams)].agent(f"bot-{n}") for n in range(arguments.clients)]
        meter, calls, errors = Meter(server), Counter[str](), Counter[str]()
        end = time.monotonic() + 60 * arguments.minutes

        def work(agent: Agent) -> dict[int, str]:
            chance, connection, kept = random.Random(agent.name), Connection(server.port, agent.token), {}
            while time.monotonic() < end:
                time.sleep(chance.expovariate(1 / arguments.pause))
                text, number = PROSE.sentence(20), chance.choice([*kept] or [None])
                kind = chance.choices(["write", "search", "get", "timeline"], [4, 4, 1, 1])[0] if kept else "write"
                try:
                    if kind == "write" and len(kept) < 25:
                        kept[connection.call("memory_save", content=text, namespace="shared")[0]["id"]] = text
                    elif kind == "write":
                        connection.call("memory_update", id=number, content=text)
                        kept[number] = text
                    else:
                        given = {"search": {"query": kept[number][:40]}, "get": {"id": number}, "timeline": {}}
                        connection.call(f"memory_{kind}", **given[kind])
                    calls[kind] += 1
                except (RuntimeError, OSError) as error:
                    errors[str(error)[:100]] += 1
                    connection = Connection(server.port, agent.token)
            return kept

        with ThreadPoolExecutor(len(agents)) as pool:
            written = list(pool.map(work, agents))
        tenth = len(meter.megabytes) // 10
        sizes = [round(statistics.median(meter.megabytes[n * tenth : (n + 1) * tenth])) for n in range(10)]
        lost = sum(
            agent.ok("memory_get", id=number)["content"] != text
            for agent, kept in zip(agents, written, strict=True)
            for number, text in kept.items()
        )
        print(f"{calls.total():,} calls {dict(calls)}; errors: {dict(errors) or 0}; lost writes: {lost}")
        print(f"MB in each tenth of the run: {sizes}; at most {meter.descriptors} file descriptors")


def _flood(port: int, token: str, clients: int, done: "multiprocessing.sharedctypes.Synchronized") -> None:
    """Runs in a process of its own, below the server in priority, since real clients are on other machines."""
    os.nice(10)
    large = " ".join(PROSE.sentence(20) for _ in range(1400))[:200_000]

    def client(number: int) -> None:
        connection = Connection(port, token)
        while True:
            if number % 4:
                connection.call("memory_search", query=PROSE.sentence(6))
            else:
                connection.call("memory_save", content=f"{PROSE.sentence(6)} {large}")
            done.value += 1

    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(client, range(clients)))


def flood(arguments: argparse.Namespace) -> None:
    """With rate limits off, so that fair turns do all the work."""
    with tempfile.TemporaryDirectory() as folder, ProcessServer(folder) as server:
        quiet, loud = server.team().agent("bot"), server.team().agent("bot")
        for agent in (quiet, loud):
            fill(agent, 2000)
            wait_until(lambda agent=agent: not agent.ok("memory_status")["pending_embeddings"], timeout=1800)
        connection = Connection(server.port, quiet.token)

        def measure(label: str) -> dict[str, float]:
            times: dict[str, list[float]] = {"memory_search": [], "memory_save": []}
            for _ in range(arguments.calls):
                for tool, field in (("memory_search", "query"), ("memory_save", "content")):
                    time.sleep(0.1)
                    began = time.perf_counter()
                    connection.call(tool, **{field: PROSE.sentence(8)})
                    times[tool].append((time.perf_counter() - began) * 1000)
            p95 = {tool: statistics.quantiles(taken, n=20)[-1] for tool, taken in times.items()}
            for tool, taken in times.items():
                print(f"{label}, {tool}: median {statistics.median(taken):.1f} ms, p95 {p95[tool]:.1f} ms", flush=True)
            return p95

        alone = measure("alone")
        spawning = multiprocessing.get_context("spawn")
        done = spawning.Value("q")
        flooder = spawning.Process(target=_flood, args=(server.port, loud.token, arguments.clients, done), daemon=True)
        flooder.start()
        wait_until(lambda: done.value > 50)
        began, before = time.monotonic(), done.value
        beside = measure("beside the flood")
        assert flooder.is_alive()
        flooder.kill()
        print(f"the flood got {(done.value - before) / (time.monotonic() - began):.0f} calls a second")
        print("p95 ratio:", ", ".join(f"{tool} {beside[tool] / alone[tool]:.1f}" for tool in alone))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    runs = parser.add_subparsers(required=True)
    for run, options in {
        soak: {"clients": 200, "minutes": 30.0, "pause": 2.0},
        flood: {"clients": 16, "calls": 200},
    }.items():
        command = runs.add_parser(run.__name__)
        command.set_defaults(run=run)
        for name, default in options.items():
            command.add_argument(f"--{name}", type=type(default), default=default)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
