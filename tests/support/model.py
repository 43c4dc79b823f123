"""One copy of the default embedding model for all the servers in a test process."""

import functools
import threading

from memhold.engine.models.model_files import DEFAULT_MODEL, open_model
from tests.support.servers import MODEL_DIR

_opening = threading.Lock()
_open_once = functools.cache(open_model)


def open_shared(name, cache):
    """Any other model, and any other folder, is opened afresh."""
    if (name, cache) != (DEFAULT_MODEL, MODEL_DIR):
        return open_model(name, cache)
    with _opening:
        return _open_once(name, cache)
