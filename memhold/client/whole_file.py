"""Writes one of the user's files whole or not at all, so that a full disk or Ctrl-C leaves the earlier one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from boltons.fileutils import atomic_save


@contextmanager
def replacing(path: Path, *, keep_mode: bool = False) -> Iterator[IO[bytes]]:
    """Through a symbolic link rather than over it. Only its owner may read it, unless it keeps an earlier mode."""
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    target, mode = os.path.realpath(path), None if keep_mode and path.exists() else 0o600
    try:
        # The draft has a folder of its own, since the library leaves it behind on a full disk.
        with (
            TemporaryDirectory(prefix=".memhold-", dir=os.path.dirname(target)) as drafts,
            atomic_save(target, part_file=os.path.join(drafts, "draft"), file_perms=mode) as stream,
        ):
            yield stream
    except OSError as error:
        error.filename = str(path)  # the draft's name would mean nothing to the user
        raise
