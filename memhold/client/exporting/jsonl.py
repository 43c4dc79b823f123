"""Writing an export as JSON Lines."""

import os
import tempfile
from pathlib import Path
from typing import IO

from memhold.client.exporting.fetching import Export
from memhold.text.export_format import end_record, json_line, json_lines


def write(export: Export, stream: IO[bytes]) -> None:
    stream.write(json_line(export.header))
    stream.writelines(json_lines(export))
    stream.write(json_line(end_record(export.count)))
    stream.flush()


def write_file(export: Export, path: Path) -> None:
    """The file appears whole or not at all, and only its owner may read it."""
    if path.exists() and not path.is_file():  # a pipe or a device, which must not be replaced
        with path.open("wb") as stream:
            write(export, stream)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(prefix=".memhold-", dir=path.parent)
    try:
        with open(descriptor, "wb") as stream:
            write(export, stream)
            os.fsync(descriptor)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
