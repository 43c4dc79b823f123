"""Writes a checkout's project file. One that exists keeps its comments and its other settings."""

import json
from pathlib import Path

import tomlkit

from memhold.client.project import PROJECT_FILE
from memhold.client.whole_file import replacing

# The table is only a comment, since release 0.1.0 ignores a file that has one.
_NEW = """\
# memhold's settings for this repository.
project = ""
# Whether the decisions, corrections and fixes from agents' conversations go to the team.
share = true

# `memhold sync` mirrors the Markdown, reStructuredText and agents' rule files that git tracks. To change that:
# [sync]
# include = ["handbook/*.pdf"]
# exclude = ["docs/drafts/"]
"""


def write(folder: Path, name: str, share: bool | None) -> Path:
    """With `share` None, the file's own choice stays."""
    file = folder / PROJECT_FILE
    raw = file.read_bytes() if file.exists() else _NEW.encode()
    encoding = json.detect_encoding(raw)
    document = tomlkit.parse(raw.decode(encoding, errors="replace"))
    for setting, value in (("project", name), ("share", share)):
        if value is not None and document.get(setting) != value:
            document[setting] = value
    written = tomlkit.dumps(document).encode(encoding)
    if not file.exists():
        file.write_bytes(written)
    elif written != raw:
        with replacing(file, keep_mode=True) as stream:
            stream.write(written)
    return file
