"""Replication's lag, requests and restore times, against SeaweedFS on loopback. It needs `weed` on PATH.

    python -m benchmarks.replication [--delay 0.03]

Memories are 50 invented words. Their vectors are random bytes of the real size, so no model runs.
"""

import argparse
import statistics
import tempfile
import time
from contextlib import closing
from random import Random

from memhold.clock import DAY
from memhold.storage.replica.entries import Entry
from memhold.storage.replica.shipper import Pace
from memhold.storage.replica.store import ReplicatedStore
from memhold.storage.sqlite import outbox
from memhold.storage.sqlite.store import SqliteStore
from memhold.storage.vault import search
from tests.support.replicas import Site, add, new_tenant, settle
from tests.support.s3 import Link, S3Server

_RANDOM = Random(0)
_WORDS = ["".join(_RANDOM.choices("etaoinshrdlucmfw", k=_RANDOM.randint(3, 9))) for _ in range(20_000)]
_DIMENSIONS, _WORD_VECTORS = 384, 28


def fill(store: SqliteStore, tenant: str, count: int, model: str = "none") -> int:
    """Returns the number of the last commit."""
    for start in range(0, count, 1000):
        with store.vault(tenant).write() as tx:
            for _ in range(min(1000, count - start)):
                words = [_WORDS[int(len(_WORDS) ** _RANDOM.random()) - 1] for _ in range(50)]  # Zipf's law
                add(tx, " ".join(words), store.clock())
            sizes = _DIMENSIONS, _WORD_VECTORS * _DIMENSIONS // 8
            waiting = tx.column("SELECT id FROM passages WHERE model = ''")
            search.set_vectors(tx, model, [(passage, *map(_RANDOM.randbytes, sizes)) for passage in waiting])
            number = outbox.last_number(tx) + 1
    return number


def distant(site: Site, delay: float) -> Link:
    link = Link(site.objects)
    link.before = lambda verb, key: time.sleep(delay)
    return link


def lag_and_requests(site: Site, delay: float, seconds: float) -> None:
    link, landed = distant(site, delay), []
    link.after = lambda verb, key: verb == "create" and landed.append((Entry.parse(key), time.monotonic()))
    store = site.start(link=link, pace=Pace())
    tenant = new_tenant(store)
    fill(store, tenant, 1000)

    def read() -> None:
        with store.vault(tenant).write(lazy=True) as tx:
            tx.upsert("uses", {"memory_id": 1}, {"uses": 1, "last_used_at": store.clock()})

    print("| vault | lag, median | lag, longest | PUT a day | GET a day | LIST a day |\n|---|---|---|---|---|---|")
    for name, work, pause in (
        ("idle", lambda: None, 1),
        ("read 20 times a second", read, 0.05),
        ("a save every 5 seconds", lambda: fill(store, tenant, 1), 5),
        ("20 saves a second", lambda: fill(store, tenant, 1), 0.05),
    ):
        settle(store, tenant)
        link.requests.clear()
        commits, began = [], time.monotonic()
        for turn in range(round(seconds / pause)):
            if number := work():
                commits.append((number, time.monotonic()))
            time.sleep(max(began + (turn + 1) * pause - time.monotonic(), 0))
        counts = link.requests["create"] + link.requests["put"], link.requests["get"], link.requests["list"]
        daily = [f"{count * DAY / (time.monotonic() - began):,.0f}" for count in counts]
        while store.copy_state(tenant).lag_seconds:
            time.sleep(0.05)
        ours = [(entry.number, at) for entry, at in landed if entry and entry.name == tenant]
        lags = [next(at for last, at in ours if last >= number) - committed for number, committed in commits]
        shown = [f"{measure(lags):.2f} s" if lags else "-" for measure in (statistics.median, max)]
        print(f"| {' | '.join([name, *shown, *daily])} |", flush=True)


def restore_time(site: Site, store: ReplicatedStore, tenant: str, delay: float) -> tuple[ReplicatedStore, float]:
    settle(store, tenant)
    site.lose(store)
    began = time.monotonic()
    store = site.start(link=distant(site, delay))
    with store.vault(tenant).read():
        seconds = time.monotonic() - began
    store.bucket.objects.before = lambda verb, key: None
    return store, seconds


def restores(site: Site, count: int, delay: float, segments: int) -> None:
    with closing(SqliteStore(site.folder / "a")) as plain:
        fill(plain, tenant := new_tenant(plain), count)
    store = site.start()
    store.ship(tenant)
    sizes = store.path(tenant).stat().st_size, sum(item.size for item in site.objects.list(f"db/{tenant}/"))
    store, fresh = restore_time(site, store, tenant, delay)
    for _ in range(segments):
        fill(store, tenant, 1)
        store.ship(tenant)
    _, later = restore_time(site, store, tenant, delay)
    print(
        f"| {count:,} | {sizes[0] / 1e6:.0f} MB | {sizes[1] / 1e6:.0f} MB | {fresh:.1f} s | {later:.1f} s |", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--delay", type=float, default=0.03, help="seconds added to each request, as distance")
    parser.add_argument("--seconds", type=float, default=20, help="for each kind of load")
    parser.add_argument("--sizes", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--segments", type=int, default=900)
    arguments = parser.parse_args()
    with S3Server() as s3, tempfile.TemporaryDirectory() as folder:
        if arguments.seconds:
            with closing(Site(f"{folder}/lag", s3.objects("lag"))) as site:
                lag_and_requests(site, arguments.delay, arguments.seconds)
        print(f"\n| memories | file | in the bucket | from a snapshot | with {arguments.segments} segments after it |")
        print("|---|---|---|---|---|")
        for count in arguments.sizes:
            with closing(Site(f"{folder}/{count}", s3.objects(str(count)))) as site:
                restores(site, count, arguments.delay, arguments.segments)


if __name__ == "__main__":
    main()
