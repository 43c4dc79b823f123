"""Sets up the interpreter, the allocator and the numeric libraries for a small machine that starts often."""

import ctypes
import gc
import os
import sys
import threading
import time

from pydantic import BaseModel

# By then the MCP SDK and the model are usually loaded.
_START_SECONDS = 5
_TRIM_SECONDS = 10
_IDLE_CPU_SECONDS = 0.1
_M_ARENA_MAX = -8  # glibc's malloc.h


def before_imports() -> None:
    """Call it before numpy is imported, and before any thread starts."""
    # Calls already run side by side. These libraries' own threads would spin between one small job and the next.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    # A download's bars would land among the log's lines of JSON.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    # The MCP SDK defines over 500 models, of which a server uses a few. Each is now built when it is first used.
    BaseModel.model_config["defer_build"] = True
    # glibc opens up to eight arenas a core, and each keeps what its threads have freed.
    if (glibc := _glibc()) and "MALLOC_ARENA_MAX" not in os.environ:
        glibc.mallopt(_M_ARENA_MAX, 2)


def in_worker() -> None:
    # A short call needs the interpreter many times, and by default waits 5 ms each time that a long one has it.
    sys.setswitchinterval(0.001)
    # A fifth of the start would go to looking for garbage among fresh modules, as would every full collection.
    gc.disable()
    threading.Thread(target=_look_after_memory, name="memory", daemon=True).start()


def _look_after_memory() -> None:
    time.sleep(_START_SECONDS)
    gc.collect()
    gc.freeze()
    gc.enable()
    # By itself glibc gives back only the end of a heap, so the gaps that a busy server leaves would add up.
    glibc, trimmed_at = _glibc(), 0.0
    while glibc:
        if time.process_time() - trimmed_at > _IDLE_CPU_SECONDS:
            glibc.malloc_trim(0)
            trimmed_at = time.process_time()
        time.sleep(_TRIM_SECONDS)


def _glibc() -> ctypes.CDLL | None:
    library = ctypes.CDLL(None)
    return library if hasattr(library, "gnu_get_libc_version") else None
