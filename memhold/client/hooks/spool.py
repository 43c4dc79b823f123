"""Saves that wait on disk until the server has confirmed them. Every save from a hook passes through here."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from memhold.client.hooks.conversation import digest
from memhold.client.private_files import NewerFormat, locked, make_private_folder, read_record, write_record
from memhold.errors import Conflict, Forbidden, Invalid, MemholdError, TooLarge

Send = Callable[[dict[str, Any]], object]

# These are about the save itself. Any other refusal, such as a suspended team or an expired key, may pass.
_FINAL = (Invalid.code, TooLarge.code, Conflict.code)


class Spool:
    """One folder for each identity, so that nothing is ever delivered to another server or as another agent."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "spool"
        self.refused_folder = folder / "refused"
        self._last = 0

    def add(self, save: dict[str, Any]) -> None:
        """A save with a `key` takes the place of one that still waits with the same key."""
        name = digest(save.get("key") or f"{save.get('namespace')} {save['content']}")
        outdated = list(self.folder.glob(f"[0-9]*-{name}.json"))
        self._last = max(time.time_ns(), self._last + 1)  # Windows's clock is too coarse to keep the order
        write_record(self.folder / f"{self._last}-{os.getpid()}-{name}.json", {"save": save})
        for path in outdated:
            path.unlink(missing_ok=True)

    def waiting(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9]*.json"))

    def refused(self) -> list[Path]:
        return sorted(self.refused_folder.glob("[0-9]*.json"))

    def deliver(self, send: Send, until: float) -> None:
        """Oldest first, while time lasts. Raises, and keeps the rest, at the first failure that may pass.

        A save whose reply was lost is sent again, which is safe: the server merges a repeat.
        """
        if not self.waiting():
            return
        # One sender at a time, or an old handoff could arrive after its replacement.
        with locked(self.folder / "sending.lock", until):
            for path in self.waiting():
                if time.monotonic() >= until:
                    return
                self._deliver_one(path, send)

    def _deliver_one(self, path: Path, send: Send) -> None:
        try:
            if record := read_record(path):
                _send_or_keep_private(record.get("save", {}), send)
        except NewerFormat:
            return
        except MemholdError as refusal:
            if refusal.code not in _FINAL or refusal.status == 404:  # a wrong path in the URL is `invalid` too
                raise
            self._set_aside(path, refusal)
        else:
            path.unlink(missing_ok=True)

    def _set_aside(self, path: Path, refusal: MemholdError) -> None:
        """It would be refused again and hold up the rest. It is kept, with the reason, for `doctor` to report."""
        make_private_folder(self.refused_folder)
        (self.refused_folder / f"{path.stem}.txt").write_text(refusal.message + "\n", encoding="utf-8")
        path.replace(self.refused_folder / path.name)


def _send_or_keep_private(save: dict[str, Any], send: Send) -> None:
    try:
        send(save)
    except MemholdError as refusal:
        if "namespace" not in save or refusal.code != Forbidden.code:
            raise
        send({name: value for name, value in save.items() if name not in ("namespace", "sharing")})
