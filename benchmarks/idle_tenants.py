"""One server with a bucket and 10,000 tenants, of which 100 are active. It needs `weed` on PATH, and 5 GB of disk.

python -m benchmarks.idle_tenants [--tenants 10000] [--active 100] [--starts 3]

The active tenants are real. An idle one is a copy of an uploaded vault under another id, with its row in the accounts,
its cached state and its entry in the bucket's record of heads, but without its objects. That makes them cheap, and
nothing asks for those in a run this short. Their daily upkeep is due. `benchmarks.replicated_tenants` has fewer
tenants, and uses them all.

A start lasts from launch to the first whole search. Its CPU time includes the two seconds after that.
"""

import argparse
import resource
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.replicated_tenants import DESCRIPTORS, Watch, prepare, use
from memhold.clock import DAY
from memhold.memory.upkeep.schedule import FIRST_LOOK_SECONDS
from memhold.storage.accounts import tenants, upkeep
from memhold.storage.replica.bucket import Bucket
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.objects import Objects
from memhold.storage.replica.store import ReplicatedStore
from tests.support.s3 import MASTER_KEY, FaultyProxy, S3Server
from tests.support.servers import Agent, ProcessServer, wait_until


def add_idle(folder: Path, objects: Objects, count: int) -> None:
    with closing(ReplicatedStore(folder, Bucket(objects, MASTER_KEY))) as store:
        store.upkeep.surveyed.wait()
        for name in store.folder.vaults():
            store.ship(name)
        with store.accounts.read() as tx:
            first = tenants.named(tx, "team0")
        with store.files.closed(first.id):
            content, state = store.path(first.id).read_bytes(), store.states[first.id]
        with store.accounts.write() as tx:
            for number in range(count):
                name = f"t{number:0{len(first.id) - 1}}"
                store.path(name).write_bytes(content.replace(first.id.encode(), name.encode()))
                head = state.head.replace(first.id, name)
                store.bucket.note_head(Entry.parse(head))
                store.state_cache.put(name, replace(state, head=head, base=state.base.replace(first.id, name)))
                tenants.put(tx, replace(first, id=name, name=f"idle{number}"))
                upkeep.record_run(tx, name, store.clock() - 2 * DAY, store.fingerprint(name))
        store.ship("accounts")


def start_and_stop(server: ProcessServer, agent: Agent, proxy: FaultyProxy) -> tuple[float, float, int, float]:
    requests, began = proxy.requests.total(), time.monotonic()
    with server:
        wait_until(lambda: "degraded" not in agent.ok("memory_search", query="which port does staging use"))
        took, watch = time.monotonic() - began, Watch(server)
        time.sleep(2)
        cpu, began = watch.cpu_seconds(), time.monotonic()
        watch.ended.set()
    return took, cpu, proxy.requests.total() - requests, time.monotonic() - began


def work(name: str, server: ProcessServer, agents: list[Agent], proxy: FaultyProxy) -> None:
    requests = proxy.requests.total()
    with server:
        watch, upkeep_done = Watch(server), time.monotonic() + FIRST_LOOK_SECONDS + 10
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(use, agents))
        wait_until(lambda: time.sleep(1) or not server.operator.api("GET", "/backup/status")["lag_seconds"])
        time.sleep(max(0, upkeep_done - time.monotonic()))
        cpu = watch.cpu_seconds()
        watch.ended.set()
    peaks = f"{watch.megabytes:.0f} MB, {watch.descriptors} descriptors"
    print(f"{name}: {peaks}, {cpu:.1f} s of CPU, {proxy.requests.total() - requests} requests", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tenants", type=int, default=10_000)
    parser.add_argument("--active", type=int, default=100)
    parser.add_argument("--memories", type=int, default=10)
    parser.add_argument("--starts", type=int, default=3)
    arguments = parser.parse_args()
    with S3Server() as s3, FaultyProxy(s3) as proxy, tempfile.TemporaryDirectory() as folder:
        resource.setrlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))
        for total, active in ((1, 1), (arguments.tenants, arguments.active)):
            prefix = f"of{total}"
            server = ProcessServer(Path(folder, prefix), **s3.variables(prefix, proxy.url))
            agents = prepare(server, active, arguments.memories)
            add_idle(server.data, s3.objects(prefix), total - active)
            runs = [start_and_stop(server, agents[0], proxy) for _ in range(arguments.starts)]
            took, cpu, requests, stop = map(median, zip(*runs, strict=True))
            print(f"{total} tenants: start {took:.2f} s, {cpu:.2f} s of CPU, {requests} requests, stop {stop:.2f} s")
        work("each active tenant saves and searches, and the daily upkeep runs", server, agents, proxy)
        shutil.rmtree(server.data)
        work("the same after a lost disk", server, agents, proxy)


if __name__ == "__main__":
    main()
