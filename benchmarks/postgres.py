"""PostgreSQL beside SQLite: recall on LoCoMo, or speed over MCP. It starts a PostgreSQL of its own, found on PATH."""

import argparse
import shutil
import tempfile
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

import psycopg

from benchmarks import corpora, in_process, recall
from benchmarks.speed import CLIENTS, THROUGHPUT, median_ms
from benchmarks.systems import Memhold
from memhold.clock import system_clock
from memhold.engine.search_engine import SearchEngine
from memhold.memory.core.services import Services
from memhold.storage.accounts import tenants
from memhold.storage.interface import Store
from memhold.storage.postgres import moving
from memhold.storage.postgres.store import PostgresStore
from memhold.storage.sqlite.folder import DataFolder
from memhold.storage.sqlite.store import SqliteStore
from tests.support.postgres import PgBouncer, Postgres

_TURN = 20


class Node(Memhold):
    def __init__(self, folder: Path, url: str) -> None:
        super().__init__(folder)
        self.url = url
        folder.mkdir()

    def command(self) -> tuple[list[object], dict[str, object]]:
        words, variables = super().command()
        return words, variables | {"MEMHOLD_DATABASE_URL": self.url}


def compare_recall(arguments: argparse.Namespace, database: Postgres, scratch: Path) -> None:
    """Each back end saves, indexes and embeds the memories itself."""
    vaults = corpora.locomo(arguments.locomo)
    with in_process.bench(arguments) as bench:
        ours = [share for vault in vaults for share in recall.shares(vault, bench.fill(vault))]
    with closing(PostgresStore(database.url(database.new_database()))) as store, ExitStack() as running:
        engine = SearchEngine(store, system_clock, arguments.model, arguments.model_dir)
        engine.start()
        running.callback(engine.stop)
        bench = in_process.Bench(Services(store, system_clock, engine), scratch)
        theirs = [share for vault in vaults for share in recall.shares(vault, bench.fill(vault))]
    print(f"SQLite      {recall.split(vaults, ours)}\nPostgreSQL  {recall.split(vaults, theirs)}")
    print(f"Questions on which they differ: {sum(a != b for a, b in zip(ours, theirs, strict=True))}")


def compare_speed(arguments: argparse.Namespace, database: Postgres, scratch: Path) -> None:
    vaults = corpora.locomo(arguments.locomo)
    memories = [memory for vault in vaults for memory in vault.memories]
    queries = list(dict.fromkeys(question.text for vault in vaults for question in vault.questions))
    filled = arguments.keep = arguments.keep or scratch / "filled"
    with in_process.bench(arguments) as bench:
        bench.fill(corpora.Vault(Memhold.tenant, memories[: arguments.size], []))
    with PgBouncer(database, size=20) as pooler, ExitStack() as running:
        systems = {"SQLite": Memhold(shutil.copytree(filled, scratch / "sqlite"))}
        for label, way in (("PostgreSQL", database), ("through PgBouncer", pooler)):
            name, began = database.new_database(), time.perf_counter()
            moved = moving.to_postgres(DataFolder(filled), database.url(name), lambda *_: None)
            took = time.perf_counter() - began
            systems[label] = Node(scratch / name, way.url(name))
        tables = "FROM pg_class WHERE relkind = 'r' AND relnamespace = 'memhold_vault'::regnamespace"
        [(size,)] = database.sql(f"SELECT sum(pg_total_relation_size(oid)) {tables}", name)
        files = sum(path.stat().st_size for path in (filled / "vaults").iterdir())
        print(f"migrate took {took:.1f} s for {moved.memories} memories.")
        print(f"Bytes a memory: {files // moved.memories} in SQLite, {size // moved.memories} in PostgreSQL.")
        cold = [cold_ms(arguments, store) for store in (SqliteStore(filled), PostgresStore(database.url(name)))]
        print("Loading the vault into a node's cache: {:.3g} ms from SQLite, {:.3g} from PostgreSQL.".format(*cold))
        print(f"pgvector alone, for the exact ten nearest: {pgvector_ms(database, name):.3g} ms.")
        for system in systems.values():
            running.enter_context(system)
        figures = measure(list(systems.values()), memories[-100:], queries)
    print("|", " | ".join(["", *systems]), "|")
    for row, values in figures.items():
        print("|", " | ".join([row, *(f"{value:.3g} ({value / values[0]:.2f}×)" for value in values)]), "|")


def cold_ms(arguments: argparse.Namespace, store: Store) -> float:
    engine = SearchEngine(store, system_clock, arguments.model, arguments.model_dir)

    def load(tenant_id: str) -> None:
        with engine.reading(tenant_id):
            engine.drop(tenant_id)

    with closing(store):
        with store.accounts.read() as tx:
            [tenant] = tenants.every(tx)
        return median_ms(load, [tenant.id] * 9)


def pgvector_ms(database: Postgres, name: str) -> float:
    """What it would cost to ask the database for neighbours, given a table made for that."""
    database.sql("CREATE EXTENSION vector", name)
    PostgresStore(database.url(name)).close()
    with psycopg.connect(database.url(name, "postgres")) as connection:
        connection.execute("CREATE TEMP TABLE plain AS SELECT memory_id, embedding FROM memhold.embeddings")
        probes = connection.execute("SELECT embedding::text FROM plain LIMIT 50").fetchall()
        nearest = "SELECT memory_id FROM plain ORDER BY embedding <=> %s::vector LIMIT 10"
        return median_ms(lambda probe: connection.execute(nearest, probe).fetchall(), probes)


def measure(systems: Sequence[Memhold], spare: Sequence[dict], queries: Sequence[str]) -> dict[str, list[float]]:
    """The servers take turns, so that a change in the machine's load falls on all alike. No query is asked twice."""
    pairs = [(system, system.connect()) for system in systems]

    def in_turns(call: str, items: Sequence[object]) -> list[float]:
        rounds = [
            [median_ms(lambda item, s=s, c=c: getattr(s, call)(c, item), items[k : k + _TURN]) for s, c in pairs]
            for k in range(0, len(items), _TURN)
        ]
        return [median(column) for column in zip(*rounds, strict=True)]

    in_turns("search", queries[-_TURN:])
    figures = {"median search, ms": in_turns("search", queries[:400])}
    figures[THROUGHPUT] = [throughput(system, queries[400:800]) for system in systems]
    return figures | {"median save, ms": in_turns("save", spare)}


def throughput(system: Memhold, queries: Sequence[str]) -> float:
    connections, began = [system.connect() for _ in range(CLIENTS)], time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda k: [system.search(connections[k], q) for q in queries[k::CLIENTS]], range(CLIENTS)))
    return len(queries) / (time.perf_counter() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["recall", "speed"])
    parser.add_argument("--locomo", type=Path, required=True, help="LoCoMo's locomo10.json")
    parser.add_argument("--size", type=int, default=5000, help="memories in the vault for speed, 5,700 at most")
    in_process.add_arguments(parser)
    arguments = parser.parse_args()
    with Postgres(fsync="on") as database, tempfile.TemporaryDirectory() as scratch:
        (compare_recall if arguments.what == "recall" else compare_speed)(arguments, database, Path(scratch))


if __name__ == "__main__":
    main()
