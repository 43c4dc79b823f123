"""Sets up the interpreter, the allocator and the numeric libraries for a small machine that starts often."""

import ctypes
import gc
import os
import sys
import threading
from contextlib import suppress

from pydantic import BaseModel

# By then the MCP SDK and the model are usually loaded.
_START_SECONDS = 5
_M_ARENA_MAX = -8  # glibc's malloc.h


def before_imports() -> None:
    """Call it before numpy is imported, and before any thread starts."""
    # Calls already run side by side. These libraries' own threads would spin between one small job and the next.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    # The MCP SDK defines over 500 models, of which a server uses a few. Each is now built when it is first used.
    BaseModel.model_config["defer_build"] = True
    # glibc opens up to eight arenas a core, and each keeps what its threads have freed.
    if sys.platform == "linux" and "MALLOC_ARENA_MAX" not in os.environ:
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 2)


def in_worker() -> None:
    # A short call needs the interpreter many times, and by default waits 5 ms each time that a long one has it.
    sys.setswitchinterval(0.001)
    # A fifth of the start would go to looking for garbage among fresh modules, as would every full collection.
    gc.disable()
    timer = threading.Timer(_START_SECONDS, _collect_garbage_from_now)
    timer.daemon = True
    timer.start()


def _collect_garbage_from_now() -> None:
    gc.collect()
    gc.freeze()
    gc.enable()
