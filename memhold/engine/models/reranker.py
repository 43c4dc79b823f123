"""The optional cross-encoder, which reads a query and a passage together and scores how well they fit."""

import logging
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from memhold.engine.models.model_files import open_reranker
from memhold.errors import Unavailable

log = logging.getLogger(__name__)

_LOAD_TIMEOUT_SECONDS = 8.0
_RETRY_SECONDS = 60.0
_LONGEST_QUERY, _LONGEST_TEXT = 400, 800
# Cross-encoders give logits from about -10 to 10. This keeps the differences at both ends.
_TEMPERATURE = 4.0


class Reranker:
    """Loads in the background. After a failure, a later search makes it try again."""

    def __init__(self, name: str, cache: Path, retry_seconds: float = _RETRY_SECONDS) -> None:
        self._name, self._cache, self._retry_seconds = name, cache, retry_seconds
        self._encoder: Any = None
        self.fault: str | None = "the reranker is still loading"
        self._lock = threading.Lock()
        self._tried = threading.Event()
        self._load_deadline = self._retry_at = 0.0

    def start(self) -> None:
        with self._lock:
            if time.monotonic() >= self._retry_at:
                self._retry_at = float("inf")
                self._load_deadline = time.monotonic() + _LOAD_TIMEOUT_SECONDS
                threading.Thread(target=self._load, name="reranker", daemon=True).start()

    def ready(self) -> bool:
        """Waits for a first load, but not for a download."""
        self.start()
        self._tried.wait(max(0.0, self._load_deadline - time.monotonic()))
        return self._encoder is not None

    def scores(self, query: str, texts: Sequence[str]) -> list[float]:
        """From 0 to 1. One text at a time, so that memory stays small and no text changes another's score."""
        logits = self._encoder.rerank(query[:_LONGEST_QUERY], [text[:_LONGEST_TEXT] for text in texts], batch_size=1)
        return list((0.5 + 0.5 * np.tanh(np.array(list(logits)) / (2 * _TEMPERATURE))).tolist())

    def _load(self) -> None:
        try:
            self._encoder, self.fault = open_reranker(self._name, self._cache), None
        except Exception as error:
            cause = error.message if isinstance(error, Unavailable) else "see the server's log"
            self.fault = f"the reranker did not load: {cause}"
            log.warning("the reranker did not load: %s", error)
            self._retry_at = time.monotonic() + self._retry_seconds
        finally:
            self._tried.set()
