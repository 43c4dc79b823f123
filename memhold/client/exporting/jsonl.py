"""Writing an export as JSON Lines."""

from pathlib import Path
from typing import IO

from memhold.client.exporting.fetching import Export
from memhold.client.whole_file import replacing
from memhold.text.export_format import end_record, json_line, json_lines


def write(export: Export, stream: IO[bytes]) -> None:
    stream.write(json_line(export.header))
    stream.writelines(json_lines(export))
    stream.write(json_line(end_record(export.count)))
    stream.flush()


def write_file(export: Export, path: Path) -> None:
    """The file appears whole or not at all, and only its owner may read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as stream:
        write(export, stream)
