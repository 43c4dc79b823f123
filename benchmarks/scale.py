"""Search, save and memory over MCP at 10,000 and at 100,000 memories.

Embedding 100,000 texts takes too long, so the vaults are filled with copies of 2,000 LoCoMo turns that reuse their
vectors. Each copy has a number of its own in its text, its own session and date, and a little noise in its vector.
"""

import argparse
import shutil
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import corpora, in_process
from benchmarks.speed import median_ms
from benchmarks.systems import Memhold
from memhold.clock import DAY
from memhold.engine.index import indexing
from memhold.memory.core.writer import writing
from memhold.storage.vault import memories, search

ORIGINALS = 2000
REGIONS = ("north", "east", "south", "west")
# By the share of the memories that each one keeps.
FILTERS = {
    "0.1%": {"user": "u7"},
    "25%": {"region": "north"},
    "75%": {"region": {"$ne": "north"}},
    "90%": {"rank": {"$lt": 9}},
    "15%, by two keys": {"region": "north", "rank": {"$lt": 5}},
}


def fill(bench: in_process.Bench, source: in_process.Filled, name: str, size: int) -> None:
    services, label = bench.services, bench.services.search.embedder.label
    with services.vault(source.principal).read() as tx:
        vectors = {row[0]: row[1:] for row in tx.rows("SELECT memory_id, vector, words FROM passages WHERE start = 0")}
        originals = list(memories.get_many(tx, list(vectors)).values())
    principal, random = bench.tenant(name), np.random.default_rng(0)
    with services.vault(principal).read() as tx:
        stored = tx.value("SELECT count(*) FROM memories")
    for first in range(stored, size, 1000):
        with writing(services, principal) as writer:
            numbers = range(first, min(size, first + 1000))
            sources = [originals[number % len(originals)] for number in numbers]
            copies = [
                writer.draft(
                    namespace="shared",
                    content=f"{original.content} ({number})",
                    session=f"{original.session}-{number // 500}",
                    occurred_at=original.occurred_at - number // len(originals) * 7 * DAY,
                    metadata={"user": f"u{number % 1000}", "region": REGIONS[number % 4], "rank": number % 10},
                )
                for number, original in zip(numbers, sources, strict=True)
            ]
            memories.insert_many(writer.tx, copies)
            search.add(writer.tx, [(copy.id, passage) for copy in copies for passage in indexing.passages_of(copy)])
            embedded = []
            for passage_id, owner in writer.tx.rows("SELECT id, memory_id FROM passages WHERE model = ''"):
                vector, words = vectors[sources[owner - copies[0].id].id]
                noisy = (np.frombuffer(vector, np.int8) + random.normal(0, 20, len(vector))).clip(-127, 127)
                embedded.append((passage_id, noisy.astype(np.int8).tobytes(), words))
            search.set_vectors(writer.tx, label, embedded)


def measure(folder: Path, tenant: str, spare: list[dict], queries: list[str]) -> dict[str, float]:
    system = Memhold(folder)
    system.tenant = tenant
    with system:
        connection = system.connect()
        figures = {"first search, ms": median_ms(lambda query: system.search(connection, query), queries[:1])}
        figures["median search, ms"] = median_ms(lambda query: system.search(connection, query), queries[1:201])
        for k, (name, wanted) in enumerate(FILTERS.items()):
            search_with = partial(connection.call, "memory_search", metadata=wanted)
            figures[f"median search, metadata keeps {name}, ms"] = median_ms(
                lambda query, call=search_with: call(query=query), queries[300 + 100 * k : 400 + 100 * k]
            )
        figures["median save, ms"] = median_ms(lambda memory: system.save(connection, memory), spare[:100])
        system.settle(connection)
        figures["median save and search, ms"] = median_ms(
            lambda pair: (system.save(connection, pair[0]), system.search(connection, pair[1])),
            zip(spare[100:], queries[201:], strict=False),
        )
        return figures | {"memory, MB": system.megabytes()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, required=True, help="LoCoMo's locomo10.json")
    parser.add_argument("--sizes", type=int, nargs=2, default=[10_000, 100_000])
    in_process.add_arguments(parser)
    arguments = parser.parse_args()
    vaults = corpora.locomo(arguments.locomo)
    turns = [memory for vault in vaults for memory in vault.memories]
    queries = list(dict.fromkeys(question.text for vault in vaults for question in vault.questions))
    with tempfile.TemporaryDirectory() as scratch:
        arguments.keep = arguments.keep or Path(scratch) / "filled"
        with in_process.bench(arguments) as bench:
            source = bench.fill(replace(vaults[0], name="originals", memories=turns[:ORIGINALS]))
            for size in arguments.sizes:
                fill(bench, source, f"size-{size}", size)
        copy = shutil.copytree(arguments.keep, Path(scratch) / "copy")
        small, large = (measure(copy, f"size-{size}", turns[-140:], queries) for size in arguments.sizes)
    print(f"| | {arguments.sizes[0]:,} | {arguments.sizes[1]:,} | ratio |")
    for row in small:
        print(f"| {row} | {small[row]:.1f} | {large[row]:.1f} | {large[row] / small[row]:.2f} |")


if __name__ == "__main__":
    main()
