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

_VERSION = 1


class NewerFormat(Invalid):
    """The file is intact, so it must be neither used nor replaced."""


def make_private_folder(folder: Path) -> None:
    """Also hides the folder from git, for people who keep their home folder in a repository."""
    if not (folder / ".gitignore").exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / ".gitignore").write_text("*\n", encoding="ascii")


def write_record(path: Path, fields: dict[str, Any], *, durable: bool = False) -> None:
    """Replaces the file in one step. Only its owner can read it."""
    make_private_folder(path.parent)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="ascii") as file:
        file.write(json.dumps({"version": _VERSION, **fields}))
        if durable:
            file.flush()
            os.fsync(file.fileno())
    draft.replace(path)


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
def locked(path: Path, until: float) -> Iterator[None]:
    """Waits until the monotonic time `until`. The system frees the lock if its holder is killed."""
    make_private_folder(path.parent)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        while not _try_lock(descriptor):
            if time.monotonic() >= until:
                raise Unavailable(f"Another memhold process holds {path}. Try again.")
            time.sleep(0.02)
        yield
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
