"""Loads the model and embeds waiting passages in the background, a batch for each tenant in turn."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from memhold.engine.index import indexing
from memhold.engine.models.model import Model
from memhold.engine.models.model_files import label_of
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


class Embedder:
    def __init__(self, store: Store, model_name: str, model_dir: Path, stand_aside: StandAside | None) -> None:
        self._store = store
        self._name = model_name
        self._cache = model_dir
        self._label: str | None = None
        self.model: Model | None = None
        self.fault: str | None = "the embedding model is still loading"
        self._stand_aside = stand_aside
        self._load_deadline = 0.0
        self._next_poll = 0.0
        self._tried = threading.Event()
        self._stopping = threading.Event()
        self._changed = threading.Condition()
        self._queue: dict[str, None] = {}
        self._busy = False
        self._saved_at = -math.inf
        self._thread: threading.Thread | None = None

    @property
    def label(self) -> str:
        """What current vectors record. It is known before the model has loaded."""
        if self._label is None:
            self._label = label_of(self._name)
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

    def embed(self, model: Model, tenant_id: str, passage_ids: Sequence[int], *, backlog: bool = False) -> None:
        """No transaction is open while the model runs."""
        vault = self._store.vault(tenant_id)
        generation = vault.generation
        with vault.read() as tx:
            waiting = search.waiting_among(tx, model.label, passage_ids)
            owners = memories.get_many(tx, {passage.memory_id for passage in waiting})
        embedded = []
        for passage in waiting:
            if self._stopping.is_set():
                break
            began = time.thread_time()
            text = indexing.text_for_model(owners[passage.memory_id], passage.start, passage.stop)
            embedded.append((passage.id, *model.embed(text).packed()))
            if backlog and self._stand_aside:
                self._stand_aside(tenant_id, time.thread_time() - began)
        if embedded:
            with vault.write() as tx:
                if vault.generation == generation:  # after a restore, the same ids may name other passages
                    search.set_vectors(tx, model.label, embedded)

    def _run(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while self.model is None and not self._load():
            if self._stopping.wait(pause):
                return
            pause = min(2 * pause, _LAST_RETRY_SECONDS)
        while self.model and (tenant_id := self._next_tenant()):
            try:
                with self._store.claim(f"embed {tenant_id}") as ours:
                    if ours:
                        self._embed_batch(self.model, tenant_id)
            except Exception as error:
                # The passages stay in the queue. The tenant's next save, search or status call tries again.
                log.warning("embedding failed", extra={"facts": {"tenant_id": tenant_id, "cause": _cause(error)}})
                self._stopping.wait(_FIRST_RETRY_SECONDS)

    def _load(self) -> bool:
        try:
            model = Model(self._name, self._cache)
        except Exception as error:
            self.fault = f"the embedding model did not load: {_cause(error)}"
            log.warning("the embedding model did not load: %s", error)
            return False
        else:
            self._label, self.model, self.fault = model.label, model, None
            return True
        finally:
            self._tried.set()

    def _next_tenant(self) -> str | None:
        while not self._stopping.is_set():
            self._poll_other_nodes()
            with self._changed:
                self._busy = False
                self._changed.notify_all()
                was_idle = not self._queue
                self._changed.wait_for(lambda: self._queue or self._stopping.is_set(), _POLL_SECONDS)
                tenant_id = next(iter(self._queue), None)
                self._busy = tenant_id is not None
            if tenant_id and was_idle:
                self._await_lull()
            if tenant_id and not self._stopping.is_set():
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
            self.embed(model, tenant_id, waiting, backlog=len(waiting) == _BATCH)
            self.wake(tenant_id)


def _cause(error: Exception) -> str:
    """Callers see this, and another library's message may hold a path or a memory's text."""
    return error.message if isinstance(error, MemholdError) else f"{type(error).__name__} (see the server's log)"
