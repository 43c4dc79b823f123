"""Reads what was said in the new part of a Claude Code transcript (JSON lines)."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

Role = Literal["user", "assistant", "recalled", "edited"]

_BATCH_BYTES = 2_000_000
_EDITING_TOOLS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
_MEMORY_FIELDS = frozenset({"title", "content", "snippet", "text"})


class Message(NamedTuple):
    """Something said, text that came from or went to memhold (`recalled`), or the path of an `edited` file."""

    role: Role
    text: str
    at: str | None = None


class Batch(NamedTuple):
    messages: list[Message]
    offset: int
    """Where the next read starts."""


def read_batches(path: Path, offset: int) -> Iterator[Batch]:
    """Yields bounded batches, so that a caller who runs out of time keeps what it has done."""
    if not path.is_file():
        return
    if offset > path.stat().st_size:  # the file was rewritten
        offset = 0
    memory_calls: set[str] = set()
    with path.open("rb") as file:
        file.seek(offset)
        while lines := file.readlines(_BATCH_BYTES):
            messages: list[Message] = []
            for line in lines:
                entry = _parse(line)
                if entry is None and not line.endswith(b"\n"):
                    break  # still being written: read it next time
                offset += len(line)
                messages.extend(_messages(entry or {}, memory_calls))
            yield Batch(messages, offset)


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        entry = json.loads(line.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) else None


def _messages(entry: dict[str, Any], memory_calls: set[str]) -> Iterator[Message]:
    if entry.get("type") == "attachment":
        texts = _strings(entry.get("attachment"), _MEMORY_FIELDS)
        yield from (Message("recalled", text) for text in texts if _is_framed(text))
        return
    message = entry.get("message", entry)
    # A subagent's prompts, the editor's own notes and a summary after compaction were not said by the user.
    unsaid = ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage")
    if not isinstance(message, dict) or any(entry.get(flag) for flag in unsaid):
        return
    # The entry's own type decides: other entries hold copies of the messages that were sent to the model.
    role = entry.get("type", message.get("role"))
    if role not in ("user", "assistant"):
        return
    content = message.get("content")
    blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
    said = []
    for block in blocks:
        if isinstance(block, dict) and block.get("type") == "text" and isinstance(block.get("text"), str):
            said.append(block["text"])
        elif isinstance(block, dict):
            yield from _tool_traffic(block, memory_calls)
    if text := "\n\n".join(said).strip():
        if _is_framed(text):
            yield Message("recalled", text[text.index("<memory ") : text.rfind("</memory>")])
        at = entry.get("timestamp")
        yield Message(role, text, at if isinstance(at, str) else None)


def _tool_traffic(block: dict[str, Any], memory_calls: set[str]) -> Iterator[Message]:
    arguments = block.get("input")
    if block.get("type") == "tool_use" and isinstance(arguments, dict):
        name = str(block.get("name"))
        path = arguments.get("file_path") or arguments.get("notebook_path")
        if name in _EDITING_TOOLS and isinstance(path, str):
            yield Message("edited", path)
        elif name.rpartition("__")[2].startswith(("memory_", "profile_")) or "memhold " in str(
            arguments.get("command")
        ):
            memory_calls.add(str(block.get("id")))
            # What the agent saved by itself needs no second copy.
            yield from (Message("recalled", text) for text in _strings(arguments, _MEMORY_FIELDS))
    elif block.get("type") == "tool_result":
        ours = str(block.get("tool_use_id")) in memory_calls
        for text in _strings(block.get("content"), _MEMORY_FIELDS):
            if ours and (structured := _parse(text.encode(errors="replace"))):
                yield from (Message("recalled", part) for part in _strings(structured, _MEMORY_FIELDS))
            elif ours or _is_framed(text):
                yield Message("recalled", text)


def _is_framed(text: str) -> bool:
    return "<memory id=" in text and "</memory>" in text


def _strings(value: object, fields: frozenset[str] | None = None) -> Iterator[str]:
    """Every string inside a JSON value; of an object's own strings, only those under `fields` if that is given."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item, fields)
    elif isinstance(value, dict):
        for key, item in value.items():
            if fields is None or key in fields or not isinstance(item, str):
                yield from _strings(item, fields)
