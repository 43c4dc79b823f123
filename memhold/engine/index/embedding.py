"""Loads the model and embeds waiting passages in the background, a batch for each tenant in turn."""

import importlib
import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

from memhold.engine.index import indexing
from memhold.engine.models.endpoint import EndpointFault
from memhold.engine.models.model import Embedding, Model
from memhold.engine.models.model_files import label_of
from memhold.engine.models.options import ModelOptions
from memhold.errors import MemholdError, Unavailable
from memhold.storage.interface import Store
from memhold.storage.vault import memories, search

log = logging.getLogger(__name__)

# Called after each passage of a backlog, with its tenant and the seconds that it took. It may pause.
StandAside = Callable[[str, float], None]

_BATCH = 32
# Saves come in bursts. Waiting for a lull leaves the processor to them, and lets one commit carry many vectors.
_LULL_SECONDS = 0.1
_LONGEST_WAIT_FOR_LULL = 1.0
# A search that arrives while the model is loading waits, but not for a download.
_LOAD_TIMEOUT_SECONDS = 8.0
_POLL_SECONDS = 3.0
_FIRST_RETRY_SECONDS = 1.0
_LAST_RETRY_SECONDS = 300.0
_LAST_ENDPOINT_RETRY_SECONDS = 30.0


class Embedder:
    """While an endpoint is down, `model` is None, so no search waits for it. The thread watches for its return."""

    def __init__(
        self, store: Store, model_name: str, model_dir: Path, options: ModelOptions, stand_aside: StandAside | None
    ) -> None:
        self._store = store
        self._name = model_name
        self._cache = model_dir
        self._options = options
        self._label: str | None = None
        self._loaded: Model | None = None
        self.model: Model | None = None
        self.fault: str | None = "the embedding model is still loading"
        self._stand_aside = stand_aside
        self._load_deadline = 0.0
        self._next_poll = 0.0
        self._pause = 0.0
        self._retry_after = 0.0
        self._imported = threading.Event()
        self._tried = threading.Event()
        self._stopping = threading.Event()
        self._changed = threading.Condition()
        self._queue: dict[str, None] = {}
        self._busy = False
        self._saved_at = -math.inf
        self._thread: threading.Thread | None = None

    @property
    def label(self) -> str:
        """What current vectors record. For a local model, it is known before that has loaded."""
        if self._label is None:
            self._label = label_of(self._name, self._options)
        return self._label

    @property
    def waiting(self) -> int:
        """How many tenants wait for their turn."""
        return len(self._queue)

    def start(self) -> None:
        if self._thread is None:
            self._stopping.clear()
            self._load_deadline = time.monotonic() + _LOAD_TIMEOUT_SECONDS
            self._thread = threading.Thread(target=self._run, name="embedder", daemon=True)
            self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        with self._changed:
            self._changed.notify_all()
        if self._thread:
            self._thread.join(5)  # a download cannot be interrupted, and holds nothing that must be saved
            self._thread = None

    def await_imports(self) -> None:
        """What remains of loading the model then needs no interpreter lock, and can run beside other imports."""
        self._imported.wait(max(0.0, self._load_deadline - time.monotonic()))

    def ready_model(self) -> Model | None:
        self._tried.wait(max(0.0, self._load_deadline - time.monotonic()))
        return self.model

    def wake(self, tenant_id: str) -> None:
        with self._changed:
            if tenant_id not in self._queue:
                self._queue[tenant_id] = None
                self._changed.notify_all()

    def saved(self, tenant_id: str) -> None:
        self._saved_at = time.monotonic()
        self.wake(tenant_id)

    def forget(self, tenant_id: str) -> None:
        with self._changed:
            self._queue.pop(tenant_id, None)

    def await_idle(self, timeout: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: bool(self.model) and not self._queue and not self._busy, timeout)

    def embed_queries(self, model: Model, queries: Sequence[str]) -> dict[str, Embedding]:
        """Leaves out those that an endpoint fails on or refuses."""
        if model is not self.model:
            return {}
        try:
            embeddings = model.embed_many(queries, query=True)
        except EndpointFault as error:
            self._note_fault(error)
            return {}
        return {query: found for query, found in zip(queries, embeddings, strict=True) if found.vector.any()}

    def embed(self, model: Model, tenant_id: str, passage_ids: Sequence[int], *, background: bool = False) -> None:
        """No transaction is open while the model runs."""
        vault = self._store.vault(tenant_id)
        generation = vault.generation
        with vault.read() as tx:
            waiting = search.waiting_among(tx, model.label, passage_ids)
            owners = memories.get_many(tx, {passage.memory_id for passage in waiting})
        embedded: list[tuple[int, bytes, bytes]] = []
        step = _BATCH if model.is_remote else 1
        for first in range(0, len(waiting), step):
            if self._stopping.is_set():
                break
            began, passages = time.thread_time(), waiting[first : first + step]
            texts = [indexing.text_for_model(owners[p.memory_id], p.start, p.stop) for p in passages]
            embeddings = model.embed_many(texts, background=background)
            embedded += [(p.id, *found.packed()) for p, found in zip(passages, embeddings, strict=True)]
            if background and len(passage_ids) == _BATCH and self._stand_aside:
                self._stand_aside(tenant_id, time.thread_time() - began)
        if embedded:
            with vault.write() as tx:
                if vault.generation == generation:  # after a restore, the same ids may name other passages
                    search.set_vectors(tx, model.label, embedded)

    def _run(self) -> None:
        if not self._options.endpoint:
            with suppress(Exception):  # loading the model meets the same fault, and reports it
                importlib.import_module("fastembed")
        self._imported.set()
        while not self._stopping.is_set():
            if model := self.model:
                if tenant_id := self._next_tenant():
                    self._take_turn(model, tenant_id)
            else:
                if self._tried.is_set():
                    self._back_off()
                if not self._stopping.is_set():
                    self._load()

    def _take_turn(self, model: Model, tenant_id: str) -> None:
        try:
            with self._store.claim(f"embed {tenant_id}") as ours:
                if ours:
                    self._embed_batch(model, tenant_id)
        except EndpointFault as error:
            self.wake(tenant_id)
            if error.http_status == HTTPStatus.TOO_MANY_REQUESTS:  # a backlog can reach a limit that a query does not
                self._retry_after = error.retry_after
                self._back_off()
            else:
                self._note_fault(error)
        except Exception as error:
            # The passages stay in the queue. The tenant's next save, search or status call tries again.
            log.warning("embedding failed", extra={"facts": {"tenant_id": tenant_id, "cause": _cause(error)}})
            self._stopping.wait(_FIRST_RETRY_SECONDS)

    def _back_off(self) -> None:
        """Each pause is twice the last, or what the endpoint asked for."""
        longest = _LAST_ENDPOINT_RETRY_SECONDS if self._options.endpoint else _LAST_RETRY_SECONDS
        self._pause = min(2 * self._pause or _FIRST_RETRY_SECONDS, longest)
        asked_for, self._retry_after = min(self._retry_after, _LAST_RETRY_SECONDS), 0
        self._stopping.wait(max(self._pause, asked_for))

    def _load(self) -> None:
        try:
            if self._loaded:
                self._loaded.check_endpoint()
                log.info("the embeddings endpoint answers again")
            else:
                self._loaded = Model(self._name, self._cache, self._options)
        except EndpointFault as error:
            self._note_fault(error)
        except Exception as error:
            self.fault = f"the embedding model did not load: {_cause(error)}"
            log.warning("the embedding model did not load: %s", error)
        else:
            with self._changed:
                self._label, self.model, self.fault = self._loaded.label, self._loaded, None
                if not self._queue:
                    self._pause = 0  # otherwise, only once a batch has passed
        finally:
            self._tried.set()

    def _note_fault(self, error: EndpointFault) -> None:
        with self._changed:
            if error.message != self.fault:
                log.warning("search is by keyword only: %s", error.message)
            self.fault, self.model, self._retry_after = error.message, None, error.retry_after
            self._changed.notify_all()

    def _next_tenant(self) -> str | None:
        while self.model and not self._stopping.is_set():
            self._poll_other_nodes()
            with self._changed:
                self._busy = False
                self._changed.notify_all()
                was_idle = not self._queue
                self._changed.wait_for(lambda: self._queue or self._stopping.is_set() or not self.model, _POLL_SECONDS)
                tenant_id = next(iter(self._queue), None)
                self._busy = tenant_id is not None
            if tenant_id and was_idle:
                self._await_lull()
            if tenant_id and self.model and not self._stopping.is_set():
                self.forget(tenant_id)
                return tenant_id
        return None

    def _await_lull(self) -> None:
        deadline = time.monotonic() + _LONGEST_WAIT_FOR_LULL
        while (pause := min(self._saved_at + _LULL_SECONDS, deadline) - time.monotonic()) > 0:
            if self._stopping.wait(pause):
                return

    def _poll_other_nodes(self) -> None:
        """Queues what other nodes saved, in case one of them stops before embedding it."""
        if time.monotonic() >= self._next_poll:
            self._next_poll = time.monotonic() + _POLL_SECONDS
            with suppress(Unavailable):
                for tenant_id in self._store.unembedded():
                    self.wake(tenant_id)

    def _embed_batch(self, model: Model, tenant_id: str) -> None:
        with self._store.vault(tenant_id).read() as tx:
            waiting = search.waiting(tx, model.label, _BATCH)
        if waiting:
            self.embed(model, tenant_id, waiting, background=True)
            self.wake(tenant_id)
        self._pause = 0


def _cause(error: Exception) -> str:
    """Callers see this, and another library's message may hold a path or a memory's text."""
    return error.message if isinstance(error, MemholdError) else f"{type(error).__name__} (see the server's log)"
