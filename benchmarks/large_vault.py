"""Search, save and memory over MCP at 10,000 and at a million passages of real prose, beside other active tenants.

FOLDER holds Markdown or reStructuredText files, with a folder for each project; `prose.py` says how they are stored.
The queries are real questions from files that are left out. None is asked twice. Between two of them, one of eight
other tenants, with 5,000 passages each, searches too. Memory is the peak proportional set size of all processes, which
counts mapped pages. Lastly, the large vault's top tens are compared with those of an index that is wholly in memory.
"""

import argparse
import shutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

from benchmarks import in_process, prose
from benchmarks.speed import median_ms
from benchmarks.systems import KEY, Connection, Memhold
from memhold.engine import analyzer
from memhold.engine.index.scratch import Placement
from memhold.engine.search_engine import SearchEngine

OTHERS = {f"other-{number}": 5000 for number in range(8)}
QUERIES = 200


@contextmanager
def watching(system: Memhold) -> Iterator[list[float]]:
    samples, done = [], threading.Event()

    def watch() -> None:
        while not done.wait(0.25):
            samples.append(system.megabytes())

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def connect(system: Memhold, tenant: str) -> Connection:
    system.tenant, system.token = tenant, KEY
    return system.connect()


def measure(folder: Path, tenant: str, questions: Sequence[str]) -> dict[str, float]:
    with Memhold(folder) as system, watching(system) as megabytes:
        own, others = connect(system, tenant), cycle([connect(system, name) for name in OTHERS])
        system.search(next(others), "Is the model ready?")
        figures = {"first search, s": median_ms(lambda query: system.search(own, query), questions[:1]) / 1000}
        times: tuple[list[float], list[float]] = ([], [])
        for question in questions[1 : 1 + QUERIES]:
            for connection, taken in zip((own, next(others)), times, strict=True):
                began = time.perf_counter()
                system.search(connection, question)
                taken.append((time.perf_counter() - began) * 1000)
        figures["median search, ms"], figures["95th percentile, ms"] = median(times[0]), quantiles(times[0], n=20)[-1]
        figures["the other tenants' median search, ms"] = median(times[1])
        spare = questions[1 + QUERIES :]
        figures["median save, ms"] = median_ms(lambda text: system.save(own, {"content": text}), spare[:40])
        system.settle(own)
        figures["median save and search, ms"] = median_ms(
            lambda pair: (system.save(own, {"content": pair[0]}), system.search(own, pair[1])),
            zip(spare[40:80], spare[80:], strict=False),
        )
        costliest = (" ".join(sorted(analyzer.STOP_WORDS, key=len)), " ".join(spare)[:2000])
        figures["slowest of two very long queries, ms"] = max(
            median_ms(lambda query: system.search(own, query), [query]) for query in costliest
        )
        return figures | {"peak memory, MB": max(*megabytes, system.megabytes())}


def agreement(arguments: argparse.Namespace, tenant: str, questions: Sequence[str]) -> float:
    everything = sys.maxsize
    in_memory = Placement(mapped_from=everything, vectors_up_to=everything, copied_from=everything)
    with in_process.bench(arguments) as bench:
        services, principal = bench.services, bench.tenant(tenant)
        engine = SearchEngine(services.store, services.clock, arguments.model, arguments.model_dir, placement=in_memory)
        engine.start()
        both = [in_process.Filled(each, principal, []) for each in (services, replace(services, search=engine))]
        tops = [[[hit.id for hit in vault.search(query).results] for query in questions] for vault in both]
        engine.stop()
    return sum(one == other for one, other in zip(*tops, strict=True)) / len(questions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 1_000_000], help="in passages")
    in_process.add_arguments(parser)
    arguments = parser.parse_args()
    library, compared = prose.Library(arguments.folder), {f"size-{size}": size for size in arguments.sizes}
    questions = library.questions()
    with tempfile.TemporaryDirectory() as scratch:
        arguments.keep = arguments.keep or Path(scratch) / "filled"
        with in_process.bench(arguments) as bench:
            vectors = cache(lambda: prose.WordVectors(bench.services.search.embedder.model, library))
            for name, size in (compared | OTHERS).items():
                prose.fill(bench, name, library, vectors, size)
        copy = shutil.copytree(arguments.keep, Path(scratch) / "copy")
        small, large = (measure(copy, name, questions) for name in compared)
        print(f"| passages | {arguments.sizes[0]:,} | {arguments.sizes[1]:,} | ratio |")
        for row in small:
            print(f"| {row} | {small[row]:.1f} | {large[row]:.1f} | {large[row] / small[row]:.2f} |", flush=True)
        print(f"The same top ten, in the same order: {agreement(arguments, [*compared][1], questions[:QUERIES]):.1%}")


if __name__ == "__main__":
    main()
