"""The search engine's state: the model, the embedding worker, and a bounded cache of vault indexes."""

import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from memhold.clock import Clock
from memhold.engine.index import indexing
from memhold.engine.index.embedding import Embedder, StandAside
from memhold.engine.index.end_user_index import EndUserIndex
from memhold.engine.index.vault_index import VaultIndex
from memhold.engine.models.model import Embedding, Model
from memhold.engine.models.options import DEFAULT_OPTIONS, ModelOptions
from memhold.engine.models.reranker import Reranker
from memhold.storage.interface import Store, Tx
from memhold.storage.records import Memory
from memhold.storage.vault import search

# For all tenants together. The index in use is kept whatever its size; 100,000 passages take about 70 MB.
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
        stand_aside: StandAside | None = None,
    ) -> None:
        self._store = store
        self._clock = clock
        self.embedder = Embedder(store, model_name, model_dir, options, stand_aside)
        self.reranker = Reranker(options.reranker, model_dir) if options.reranker else None
        self._cache_bytes = cache_bytes
        self._indexes: OrderedDict[str, VaultIndex] = OrderedDict()
        self._sizes: dict[str, int] = {}
        self._lock = threading.Lock()
        self._ahead = ThreadPoolExecutor(_QUERY_THREADS, "query")

    def start(self) -> None:
        self.embedder.start()
        if self.reranker:
            self.reranker.start()

    def stop(self) -> None:
        self.embedder.stop()

    @property
    def fault(self) -> str | None:
        """Why the model cannot be used now."""
        return self.embedder.fault

    @property
    def cached_bytes(self) -> int:
        with self._lock:
            return sum(self._sizes.values())

    def await_idle(self, timeout: float = 60) -> bool:
        """Waits until the model is loaded and has embedded all that it was woken for."""
        return self.embedder.await_idle(timeout)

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
        with self._lock:
            for key in [key for key in self._indexes if key.partition(" ")[0] == tenant_id]:
                self._release(key)

    @contextmanager
    def reading(self, tenant_id: str, end_user: str | None = None) -> Iterator[tuple[Tx, VaultIndex]]:
        """A transaction, and the index exactly as that transaction sees the vault. Do not write inside it.

        The index is the team's, or that of the end user whose namespace is given.
        """
        key = f"{tenant_id} {end_user}" if end_user else tenant_id
        with self._lock:
            if key not in self._indexes:
                self._indexes[key] = EndUserIndex(end_user) if end_user else VaultIndex()
            index = self._indexes[key]
            self._indexes.move_to_end(key)
        vault = self._store.vault(tenant_id)
        with index.lock, vault.read() as tx:
            index.catch_up(tx, vault.generation, self.embedder.label)
            try:
                yield tx, index
            finally:
                self._account(key, index)

    def _account(self, key: str, index: VaultIndex) -> None:
        size = index.nbytes
        with self._lock:
            if self._indexes.get(key) is not index or self._sizes.get(key) == size:
                return
            self._sizes[key] = size
            total = sum(self._sizes.values())
            while total > self._cache_bytes and len(self._indexes) > 1:
                total -= self._release(next(iter(self._indexes)))

    def _release(self, key: str) -> int:
        """Returns the bytes freed."""
        if index := self._indexes.pop(key, None):
            index.derived = {}  # these point back at it, which would keep its arrays until the next full collection
        return self._sizes.pop(key, 0)
