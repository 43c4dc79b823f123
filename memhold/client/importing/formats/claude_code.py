"""Claude Code's transcripts: what the user and the assistant said, without tools and injected text."""

import re
from collections.abc import Iterator
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import Entry, Failed, Item, Skipped, each
from memhold.client.importing.files import File
from memhold.client.importing.formats.claude_ai import spoken, unspoken

NAME = "claude-code"
_KEPT = ("cwd", "gitBranch")
_INJECTED = re.compile(
    r"<(system-reminder|(?:local-)?command-[a-z]+|bash-(?:input|stdout|stderr)|ide_[a-z_]+|task-notification"
    r"|user-prompt-submit-hook)>.*?(?:</\1>|\Z)|^\[Request interrupted by user[^\]\n]*\]",
    re.DOTALL,
)


def recognises(file: File) -> bool:
    json = file.json
    return (
        json.has("type", "uuid", "message") or json.has("type", "leafUuid") or json.has("type", "sessionId", "message")
    )


def read(file: File) -> Iterator[Entry]:
    # A transcript that is still being written ends in half a line.
    records = file.json.records()
    for entry in each(records, lambda place, row: _turn(file, place, fields.record(row))):
        if isinstance(entry, Failed) and entry.reason.startswith("not valid JSON"):
            entry = Skipped(entry.place, "a broken line in a transcript")
        yield entry


def _turn(file: File, place: str, row: dict[str, Any]) -> Iterator[Entry]:
    role = fields.text(row, "type")
    aside = row.get("isSidechain") or row.get("isMeta") or row.get("isCompactSummary") or row.get("isApiErrorMessage")
    said = _INJECTED.sub("", spoken(fields.part(row, "message").get("content"))).strip()
    if role not in ("user", "assistant") or aside or not said:
        yield Skipped(place, "a system, tool or hidden message")
        return
    yield from unspoken(fields.part(row, "message").get("content"))
    yield from fields.unread(row, "type", "message", "timestamp", "sessionId", "uuid", *_KEPT)
    yield Item(
        place,
        said,
        occurred_at=file.time(row.get("timestamp")),
        session=fields.text(row, "sessionId") or file.stem,
        source=fields.origin(NAME, role),
        identity=fields.text(row, "uuid"),
        metadata={name: row.get(name) for name in _KEPT},
    )
