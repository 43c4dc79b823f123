"""The search engine's state: the model, the embedding worker, and a bounded cache of vault indexes."""

import threading
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path

from memhold.clock import Clock
from memhold.engine.index import indexing
from memhold.engine.index.cache import IndexCache
from memhold.engine.index.common_postings import CommonPostings
from memhold.engine.index.embedding import Embedder, StandAside
from memhold.engine.index.scratch import DEFAULT_PLACEMENT, Placement
from memhold.engine.index.vault_index import VaultIndex
from memhold.engine.models.model import Embedding, Model
from memhold.engine.models.options import DEFAULT_OPTIONS, ModelOptions
from memhold.engine.models.reranker import Reranker
from memhold.errors import Unavailable
from memhold.storage.interface import Database, Store, Tx
from memhold.storage.records import Memory
from memhold.storage.vault import search

# For all tenants together.
CACHE_BYTES = 128 << 20
_QUERY_THREADS = 4


class SearchEngine:
    def __init__(
        self,
        store: Store,
        clock: Clock,
        model_name: str,
        model_dir: Path,
        *,
        options: ModelOptions = DEFAULT_OPTIONS,
        cache_bytes: int = CACHE_BYTES,
        placement: Placement = DEFAULT_PLACEMENT,
        stand_aside: StandAside | None = None,
    ) -> None:
        self._store = store
        self._clock = clock
        self.embedder = Embedder(store, model_name, model_dir, options, stand_aside)
        self.reranker = Reranker(options.reranker, model_dir) if options.reranker else None
        self._indexes = IndexCache(cache_bytes, placement)
        self._stopping = threading.Event()
        self._copier = ThreadPoolExecutor(1, "postings")
        self._ahead = ThreadPoolExecutor(_QUERY_THREADS, "query")

    def start(self) -> None:
        self._stopping.clear()
        self.embedder.start()
        if self.reranker:
            self.reranker.start()

    def stop(self) -> None:
        self._stopping.set()
        self.embedder.stop()

    @property
    def fault(self) -> str | None:
        """Why the model cannot be used now."""
        return self.embedder.fault

    @property
    def cached_bytes(self) -> int:
        return self._indexes.nbytes

    def await_idle(self, timeout: float = 60) -> bool:
        """Waits until the model is loaded and has embedded all that it was woken for, and postings are copied."""
        return self.embedder.await_idle(timeout) and not wait([self._copier.submit(bool)], timeout).not_done

    def embed_ahead(self, model: Model, queries: Sequence[str]) -> Future[dict[str, Embedding]]:
        """The model needs no interpreter lock, so the caller can read postings meanwhile."""
        return self._ahead.submit(self.embedder.embed_queries, model, queries)

    def index(self, tx: Tx, tenant_id: str, memories: Sequence[Memory], *, keep_vectors: bool = True) -> None:
        """Call it in the transaction that adds these memories or changes their title, content or tags."""
        for memory in memories:
            search.replace(tx, memory.id, indexing.passages_of(memory), keep_vectors=keep_vectors)
        tx.after_commit(lambda: self.embedder.saved(tenant_id))

    def pending(self, tx: Tx, tenant_id: str, namespaces: Sequence[str]) -> int:
        """Live memories there that lack current vectors."""
        count = search.count_waiting(tx, self.embedder.label, namespaces, self._clock())
        if count:
            self.embedder.wake(tenant_id)
        return count

    def drop(self, tenant_id: str) -> None:
        self.embedder.forget(tenant_id)
        self._indexes.drop(tenant_id)

    def scrub(self, tenant_id: str) -> None:
        """After an erasure: clears what a large index holds of it in files. Call it outside any transaction."""
        try:
            for owner in self._indexes.in_files(tenant_id):
                with self.reading(tenant_id, owner) as (_, index):
                    index.flush()
        except (OSError, Unavailable):  # the files vanish with their indexes, which the next search reads afresh
            self._indexes.drop(tenant_id)

    @contextmanager
    def reading(self, tenant_id: str, end_user: str | None = None) -> Iterator[tuple[Tx, VaultIndex]]:
        """A transaction, and the index exactly as that transaction sees the vault. Do not write inside it.

        The index is the team's, or that of the end user whose namespace is given.
        """
        index, vault = self._indexes.get(tenant_id, end_user), self._store.vault(tenant_id)
        with index.lock, vault.read() as tx:
            index.catch_up(tx, vault.generation, self.embedder.label)
            if common := index.start_copying(tx):
                self._copier.submit(self._copy, vault, weakref.ref(common))
            try:
                yield tx, index
            finally:
                self._indexes.used(tenant_id, index)

    def _copy(self, vault: Database, postings: weakref.ref[CommonPostings]) -> None:
        """Ends early if the index lets go of them. Whatever is not copied, searches read from the keyword index."""
        with suppress(OSError, Unavailable):
            while not self._stopping.is_set() and (common := postings()):
                with vault.read() as tx:
                    if not common.copy_next(tx):
                        return
                del common
