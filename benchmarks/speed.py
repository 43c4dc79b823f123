"""Search, save, throughput, start-up and memory, for memhold and, with --peers, for two peers in the same run."""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks import corpora
from benchmarks.systems import PEERS_HELP, SYSTEMS, System

CLIENTS = 8
THROUGHPUT = f"searches a second, {CLIENTS} clients"


def median_ms(work: Callable[..., object], items: Iterable[object]) -> float:
    times = []
    for item in items:
        began = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - began)
    return median(times) * 1000


def measure(system: System, spare: Sequence[dict], queries: Sequence[str]) -> dict[str, float]:
    """On a filled vault. No query is asked twice."""
    with system:
        connection = system.connect()
        figures = {"median search, ms": median_ms(lambda query: system.search(connection, query), queries[:200])}
        figures["median save, ms"] = median_ms(lambda memory: system.save(connection, memory), spare)
        system.settle(connection)
        connections = [system.connect() for _ in range(CLIENTS)]
        began = time.perf_counter()
        with ThreadPoolExecutor(CLIENTS) as pool:
            shares = [queries[200 + k : 600 : CLIENTS] for k in range(CLIENTS)]
            list(pool.map(lambda own, share: [system.search(own, query) for query in share], connections, shares))
        figures[THROUGHPUT] = 400 / (time.perf_counter() - began)
        figures["memory, MB"] = system.megabytes()
    starts = []
    for query in queries[600:603]:
        with system:
            if not system.search(system.connect(), query):
                raise RuntimeError("Nothing was found after a restart.")
            starts.append((time.perf_counter() - system.began, system.healthy_after))
    figures["start to first whole search, s"], figures["start to /health, s"] = map(median, zip(*starts, strict=True))
    return figures


def fill(system: System, memories: Sequence[dict]) -> None:
    with system:
        connection = system.connect()
        for memory in memories:
            system.save(connection, memory)
        system.settle(connection)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, required=True, help="LoCoMo's locomo10.json, for texts and queries")
    parser.add_argument("--peers", type=Path, help=PEERS_HELP)
    parser.add_argument("--size", type=int, default=5000, help="memories in the vault, 5,700 at most")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the filled vaults for the next run")
    arguments = parser.parse_args()
    vaults = corpora.locomo(arguments.locomo)
    memories = [memory for vault in vaults for memory in vault.memories]
    queries = list(dict.fromkeys(question.text for vault in vaults for question in vault.questions))
    figures = {}
    for name in SYSTEMS if arguments.peers else ["memhold"]:
        with tempfile.TemporaryDirectory() as scratch:
            filled = (arguments.keep or Path(scratch)) / f"{name}-{arguments.size}"
            if not filled.exists():
                (draft := filled.with_suffix(".draft")).mkdir(parents=True, exist_ok=True)
                fill(SYSTEMS[name](draft, arguments.peers), memories[: arguments.size])
                draft.rename(filled)
            copy = shutil.copytree(filled, Path(scratch) / "copy")
            figures[name] = measure(SYSTEMS[name](copy, arguments.peers), memories[-100:], queries)
    print("|", " | ".join(["", *figures, *(["ratio to the better peer"] if arguments.peers else [])]), "|")
    for row, own in figures["memhold"].items():
        cells = [f"{figures[name][row]:.3g}" for name in figures]
        if peers := [figures[name][row] for name in figures if name != "memhold"]:
            cells.append(f"{own / (max(peers) if row == THROUGHPUT else min(peers)):.2f}")
        print("|", " | ".join([row, *cells]), "|")


if __name__ == "__main__":
    main()
