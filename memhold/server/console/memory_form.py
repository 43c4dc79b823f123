"""A memory's fields as the text of a form's controls, and back."""

import json
import re
from collections.abc import Mapping
from datetime import datetime, time, tzinfo

from memhold.schemas.memories import WholeMemory
from memhold.server.console.display.excerpts import untitled

FIELDS = ("title", "content", "content_type", "tags", "occurred_at", "expires_at", "files", "metadata")
TIMES = ("occurred_at", "expires_at")
BLANK = dict.fromkeys(FIELDS, "") | {"content_type": "note"}
_WITHOUT_OFFSET = re.compile(r"\d{4}-?\d\d-?\d\d[T ]\d\d(:?\d\d){0,2}(\.\d+)?", re.IGNORECASE | re.ASCII)


def values_of(memory: WholeMemory, zone: tzinfo) -> dict[str, str]:
    """Each field as a browser would send it back untouched."""
    title = "" if untitled(memory.title, memory.content) else memory.title
    one_line = {"title": title, "tags": ", ".join(memory.tags)}
    many_lines = {
        "content": memory.content,
        "files": "\n".join(memory.files),
        "metadata": json.dumps(memory.metadata, ensure_ascii=False, indent=2) if memory.metadata else "",
    }
    return (
        {"content_type": memory.content_type}
        | {name: text.replace("\r", "").replace("\n", "") for name, text in one_line.items()}
        | {name: text.replace("\r\n", "\n").replace("\r", "\n") for name, text in many_lines.items()}
        | {name: _local(getattr(memory, name), zone) for name in TIMES}
    )


def arguments_of(typed: Mapping[str, str], zone: tzinfo) -> dict[str, object]:
    """For a save or an update. A time that names no offset is in the team's zone."""
    arguments: dict[str, object] = {name: _with_offset(text, zone) for name, text in typed.items() if name in TIMES}
    if "files" in typed:
        arguments["files"] = [line.strip() for line in typed["files"].splitlines() if line.strip()]
    if "metadata" in typed:
        arguments["metadata"] = typed["metadata"].strip()
    return {**typed, **arguments}


def _local(moment: str | None, zone: tzinfo) -> str:
    if not moment:
        return ""
    local = datetime.fromisoformat(moment).astimezone(zone).replace(tzinfo=None)
    return local.date().isoformat() if local.time() == time() else local.isoformat(" ", "minutes")


def _with_offset(text: str, zone: tzinfo) -> str:
    if not _WITHOUT_OFFSET.fullmatch(text.strip()):
        return text
    try:
        return datetime.fromisoformat(text.strip().upper()).replace(tzinfo=zone).isoformat()
    except ValueError:
        return text  # the use case says what is wrong with it
