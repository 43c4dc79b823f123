"""memhold's use cases without the server around them, for figures that do not depend on the wire."""

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from benchmarks.corpora import Vault
from memhold.auth.manage import tenants
from memhold.auth.principals import Operator, Principal, for_operator
from memhold.clock import system_clock
from memhold.engine.models.model_files import DEFAULT_MODEL
from memhold.engine.models.options import DEFAULT_OPTIONS, ModelOptions
from memhold.engine.ranking.weights import WEIGHTS, Weights
from memhold.engine.search_engine import SearchEngine
from memhold.memory.core import fields
from memhold.memory.core.services import Services
from memhold.memory.core.writer import writing
from memhold.memory.editing import save
from memhold.memory.search.find import search
from memhold.schemas.accounts import TenantName
from memhold.schemas.search import SearchReply, SearchRequest
from memhold.storage.accounts import tenants as stored_tenants
from memhold.storage.sqlite.store import SqliteStore


@dataclass(frozen=True)
class Filled:
    """`ids` are those of the vault's memories, in their order."""

    services: Services
    principal: Principal
    ids: list[int]

    def search(self, query: str, weights: Weights = WEIGHTS, **options: object) -> SearchReply:
        return search(self.services, self.principal, SearchRequest.parse({"query": query, **options}), weights)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--keep", type=Path, help="a folder that keeps the embedded vaults for the next run")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--model-dir", type=Path, default=user_cache_path("memhold") / "models")


class Bench:
    def __init__(self, services: Services, folder: Path) -> None:
        self.services = services
        self.folder = folder

    def tenant(self, name: str) -> Principal:
        with self.services.store.accounts.read() as tx:
            tenant = stored_tenants.named(tx, name)
        if tenant:
            return for_operator(tenant)
        tenants.create(self.services, Operator(), TenantName(name=name))
        return self.tenant(name)

    def fill(self, vault: Vault) -> Filled:
        principal, listed = self.tenant(vault.name), self.folder / f"{vault.name}.json"
        if not listed.exists():
            with writing(self.services, principal) as writer:
                saved = []
                for memory in map(dict, vault.memories):
                    namespace = memory.pop("namespace", "shared")
                    saved.append(save.store(writer, fields.read_times(memory, writer.now, "UTC"), namespace))
            listed.write_text(json.dumps([result.id for result in saved]))
        self.services.search.embedder.wake(principal.tenant.id)
        if not self.services.search.await_idle(3600):
            raise SystemExit("The memories were not embedded within an hour.")
        return Filled(self.services, principal, json.loads(listed.read_text()))


@contextmanager
def bench(arguments: argparse.Namespace, options: ModelOptions = DEFAULT_OPTIONS) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        store = SqliteStore(folder)
        engine = SearchEngine(store, system_clock, arguments.model, arguments.model_dir, options=options)
        engine.start()
        try:
            if not engine.await_idle(300):
                raise SystemExit(engine.fault)
            yield Bench(Services(store, system_clock, engine), folder)
        finally:
            engine.stop()
            store.close()
