"""Remembers the state of each closed vault that has nothing to upload, so that a start need not open every file.

It is only a cache. An entry counts while its file's fingerprint is the same, and a vault without one is read.
"""

import json
import logging
import threading
from contextlib import suppress
from dataclasses import fields
from operator import attrgetter

from memhold.storage.sqlite.folder import DataFolder
from memhold.storage.sqlite.outbox import State

log = logging.getLogger(__name__)

_FIELDS = [field.name for field in fields(State)]
_FORMAT = {"version": 1, "fields": _FIELDS}
_values = attrgetter(*_FIELDS)


class StateCache:
    def __init__(self, folder: DataFolder) -> None:
        self._folder = folder
        self._path = folder.root / "vault-states.jsonl"
        self._entries: dict[str, tuple[str, State]] = {}
        self._changed = False
        self._saving = threading.Lock()

    def load(self) -> None:
        """Passes over a file that is missing, damaged or in another format."""
        with suppress(OSError, TypeError, ValueError), self._path.open(encoding="utf-8") as lines:
            if json.loads(lines.readline()) == _FORMAT:
                for name, fingerprint, *values in map(json.loads, lines):
                    self._entries.setdefault(name, (fingerprint, State(*values)))

    def get(self, name: str) -> State | None:
        fingerprint, state = self._entries.get(name, ("", None))
        return state if state and fingerprint == self._folder.fingerprint(name) else None

    def put(self, name: str, state: State) -> None:
        """Call it once the file is closed, and before anyone can open it again."""
        fingerprint = self._folder.fingerprint(name)
        if fingerprint and self._entries.get(name) != (fingerprint, state):
            self._entries[name] = (fingerprint, state)
            self._changed = True

    def forget(self, name: str) -> None:
        if self._entries.pop(name, None):
            self._changed = True

    def save(self) -> None:
        with self._saving:
            if not self._changed:
                return
            self._changed, draft = False, self._path.with_suffix(".new")
            try:
                draft.touch(mode=0o600)
                with draft.open("w", encoding="utf-8") as lines:
                    print(json.dumps(_FORMAT), file=lines)
                    for name, (fingerprint, state) in self._entries.copy().items():
                        print(json.dumps([name, fingerprint, *_values(state)]), file=lines)
                draft.replace(self._path)
            except OSError as error:
                self._changed = True
                log.warning("%s was not written, so the next start has more to read: %s", self._path, error.strerror)
                with suppress(OSError):
                    draft.unlink()
