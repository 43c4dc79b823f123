"""Converts documents in a second process, under a cap on memory and processor time.

A small PDF or Word file can unpack to gigabytes, and the libraries that read them set no bound of their own. This way
such a file costs only itself. Windows has no such caps, and macOS does not enforce the one on memory.
"""

import importlib
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from typing import Literal

from memhold.client import missing
from memhold.client.importing.converting.result import Converted, Unconvertible
from memhold.client.importing.entries import Unreadable
from memhold.client.importing.limits import Limits

Kind = Literal["pdf", "word", "html"]

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Converter:
    """The process starts with the first document, and again after one that ended it."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._process: subprocess.Popen[bytes] | None = None

    def convert(self, kind: Kind, data: bytes | str) -> Converted:
        self._process = process = self._process or subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        try:
            pickle.dump((kind, data, self._limits), process.stdin)
            process.stdin.flush()
            result: Converted | tuple[type[Unreadable], str] = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            memory, seconds = self._limits.converting_bytes >> 20, self._limits.converting_seconds
            raise Unreadable(
                f"takes more than {memory} MB or {seconds} seconds to read; split it, or save it as text"
            ) from None
        if isinstance(result, tuple):
            raise result[0](result[1])
        return result

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def serve() -> None:
    """The second process. It ends with its input, and when it runs out of memory."""
    with suppress(EOFError, BrokenPipeError):
        while True:
            kind, data, limits = pickle.load(sys.stdin.buffer)
            pickle.dump(_convert(kind, data, limits), sys.stdout.buffer)
            sys.stdout.buffer.flush()


def _convert(kind: Kind, data: bytes | str, limits: Limits) -> Converted | tuple[type[Unreadable], str]:
    try:
        reader = importlib.import_module(f"{__package__}.{kind}")
    except ModuleNotFoundError as error:
        return Unconvertible, missing.advice(error.name)
    _cap(limits)
    try:
        converted: Converted = reader.convert(data, limits)
    except Unreadable as error:
        return type(error), error.message
    except RecursionError:
        return Unreadable, "is nested too deeply to be read"
    except MemoryError:
        raise
    except Exception as error:  # The libraries have no common error for a damaged file.
        return Unreadable, f"is damaged or incomplete ({str(error)[:120] or type(error).__name__})"
    if len(converted.markdown) > limits.document_characters:
        return Unreadable, f"holds more than {limits.document_characters >> 20} MB of text; split it"
    return converted


def _cap(limits: Limits) -> None:
    if sys.platform == "win32":
        return
    import resource

    seconds = int(time.process_time()) + 1 + limits.converting_seconds
    caps = {resource.RLIMIT_AS: limits.converting_bytes, resource.RLIMIT_CPU: seconds, resource.RLIMIT_CORE: 0}
    for which, most in caps.items():
        # Refused where the user's own limit is lower, or the system has none.
        with suppress(ValueError, OSError):
            resource.setrlimit(which, (most, resource.getrlimit(which)[1]))
