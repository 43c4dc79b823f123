"""Follows a folder by looking at it every second or so, which works alike on every system and file system."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

from memhold.client.sync.folder import Folder
from memhold.errors import MemholdError

PAUSE_SECONDS = 1.0
_RETRY_SECONDS = 30.0
# Looking takes at most a tenth of the time, however large the folder is.
_PAUSE_PER_LOOK = 10


def watch(
    look: Callable[[], Folder],
    sync: Callable[[Folder], None],
    complain: Callable[[MemholdError], None],
    pause: Callable[[float], object] = time.sleep,
) -> None:
    """Syncs at once, and then whenever the folder has changed and come to rest. Only the first sync's error ends it."""
    folder = look()
    synced = previous = _state(folder)
    sync(folder)
    took, retry_at, complaint = 0.0, float("inf"), ""
    while True:
        pause(max(PAUSE_SECONDS, took * _PAUSE_PER_LOOK))
        began = time.monotonic()
        try:
            folder = look()
            state = _state(folder)
            took, at_rest, previous = time.monotonic() - began, state == previous, state
            if at_rest and (state != synced or began >= retry_at):
                synced, retry_at = state, began + _RETRY_SECONDS
                sync(folder)
                retry_at, complaint = float("inf"), ""
        except MemholdError as error:
            if error.message != complaint:
                complain(error)
            complaint = error.message


def _state(folder: Folder) -> int:
    files = []
    for path in folder.documents.values():
        with suppress(OSError):
            status = os.stat(folder.root / path)
            files.append((path, status.st_size, status.st_mtime_ns, status.st_ino))
    return hash((tuple(files), folder.git and folder.git.head, folder.branch))
