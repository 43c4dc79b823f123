"""Writes one of the user's files whole or not at all, so that a full disk or Ctrl-C leaves the earlier one."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: Path, *, keep_mode: bool = False) -> Iterator[IO[bytes]]:
    """Through a symbolic link rather than over it. Only its owner may read it, unless it keeps an earlier mode."""
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    target, draft = Path(os.path.realpath(path)), None
    try:
        descriptor, draft = tempfile.mkstemp(prefix=".memhold-", dir=target.parent)
        with open(descriptor, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(descriptor)
        if keep_mode and target.exists():
            shutil.copymode(target, draft)
        os.replace(draft, target)
    except OSError as error:
        error.filename = str(path)  # the draft's name would mean nothing to the user
        raise
    finally:
        if draft:
            Path(draft).unlink(missing_ok=True)
