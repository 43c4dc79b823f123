"""Tells the hooks what passed through the bridge, so that they do not capture it again.

Only Claude Code's transcript shows tool calls. The bridge cannot tell conversations apart, so what it saw counts for
each of the agent's conversations that was under way.
"""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from memhold.client.hooks.echoes import Echoes
from memhold.client.private_files import locked, read_record, write_record
from memhold.errors import MemholdError

_FILE = "tool-traffic.json"
_MAX_TEXTS = 1000
_WAIT_SECONDS = 1


def note(folder: Path, text: str, *, saved: bool = False) -> None:
    """Never fails: the tool's answer matters more than a repeated capture."""
    echoes = Echoes([])
    echoes.add(text)
    with suppress(MemholdError, OSError), locked(folder / f"{_FILE}.lock", time.monotonic() + _WAIT_SECONDS):
        seen = [*_read(folder).get("seen", ()), *([time.time(), words] for words in echoes.texts)]
        write_record(
            folder / _FILE, {"seen": seen[-_MAX_TEXTS:], "saved_at": time.time() if saved else last_save(folder)}
        )


def since(folder: Path, start: float) -> list[list[int]]:
    """In the form that `Echoes` keeps."""
    return [words for at, words in _read(folder).get("seen", ()) if at >= start]


def last_save(folder: Path) -> float:
    """When the agent last saved a memory."""
    return float(_read(folder).get("saved_at", 0))


def _read(folder: Path) -> dict[str, Any]:
    with suppress(MemholdError):
        return read_record(folder / _FILE) or {}
    return {}
