"""Where a large index keeps what would not fit in memory: files without a name, which vanish when they are closed."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from memhold.errors import Unavailable
from memhold.storage.sqlite.folder import has_room


@dataclass(frozen=True)
class Placement:
    """When an index turns to files in `folder`, which by default is the system's temporary one.

    Arrays of more than `mapped_from` bytes are mapped from a file. Full vectors are kept up to `vectors_up_to` bytes,
    and beyond that a search reads those that it needs. From `copied_from` passages, the postings of each term that
    `common_from` of them hold are copied to a file.
    """

    folder: Path | None = None
    mapped_from: int = 4 << 20
    vectors_up_to: int = 16 << 20
    copied_from: int = 100_000
    common_from: int = 1000


DEFAULT_PLACEMENT = Placement()


def new_file(folder: Path | None, size: int) -> IO[bytes]:
    """An empty one that will take `size` bytes. Raises OSError on a full or read-only disk."""
    require_room(folder, size)
    return tempfile.TemporaryFile(dir=folder)


def require_room(folder: Path | None, size: int) -> None:
    """The disk's reserve is for sign-ins and erasures."""
    try:
        if not has_room(folder or Path(tempfile.gettempdir()), size):
            raise OSError("the disk is nearly full")
    except Unavailable as error:
        raise OSError(error.message) from error
