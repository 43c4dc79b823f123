"""Sets up the interpreter, the allocator and the numeric libraries for a small machine that starts often."""

import ctypes
import os
import sys
import threading
import time
import warnings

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
    warnings.filterwarnings("ignore", "Cannot enable progress bars")  # fastembed tries at every start
    # glibc opens up to eight arenas a core, and each keeps what its threads have freed.
    if (glibc := _glibc()) and "MALLOC_ARENA_MAX" not in os.environ:
        glibc.mallopt(_M_ARENA_MAX, 2)


def in_worker() -> None:
    # A short call needs the interpreter many times, and by default waits 5 ms each time that a long one has it.
    sys.setswitchinterval(0.001)
    threading.Thread(target=_return_freed_memory, name="memory", daemon=True).start()


def _return_freed_memory() -> None:
    # By itself glibc gives back only the end of a heap, so the gaps that a busy server leaves would add up.
    glibc, trimmed_at = _glibc(), 0.0
    while glibc:
        time.sleep(_TRIM_SECONDS)
        if time.process_time() - trimmed_at > _IDLE_CPU_SECONDS:
            glibc.malloc_trim(0)
            trimmed_at = time.process_time()


def _glibc() -> ctypes.CDLL | None:
    library = ctypes.CDLL(None)
    return library if hasattr(library, "gnu_get_libc_version") else None
