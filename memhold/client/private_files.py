"""Private files and locks that behave alike on Linux, macOS and Windows."""

import json
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from memhold.errors import Invalid, Unavailable
from memhold.local_files import write_private

_VERSION = 1


class NewerFormat(Invalid):
    """The file is intact, so it must be neither used nor replaced."""


def make_private_folder(folder: Path) -> None:
    """Also hides the folder from git, for people who keep their home folder in a repository."""
    if not (folder / ".gitignore").exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n", encoding="ascii")


def write_record(path: Path, fields: dict[str, Any]) -> None:
    """Replaces the file in one step. Only its owner can read it."""
    make_private_folder(path.parent)
    write_private(path, json.dumps({"version": _VERSION, **fields}))


def read_record(path: Path) -> dict[str, Any] | None:
    """None if there is no such file."""
    try:
        fields = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except ValueError:
        fields = None
    if not isinstance(fields, dict) or not isinstance(fields.get("version"), int):
        raise Invalid(f"{path} is damaged. Delete it.")
    if fields.pop("version") > _VERSION:
        raise NewerFormat(f"{path} was written by a newer memhold. Upgrade this one.")
    return fields


@contextmanager
def locked(path: Path, until: float) -> Iterator[int]:
    """Waits until the monotonic time `until`, and yields the descriptor. The lock ends when its last holder does.

    Hooks take these locks on every prompt, and importing a locking library would take as long as starting Python.
    """
    make_private_folder(path.parent)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        while not _try_lock(descriptor):
            if time.monotonic() >= until:
                raise Unavailable(f"Another memhold process holds {path}. Try again.")
            time.sleep(0.02)
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
