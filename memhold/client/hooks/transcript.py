"""Reads what was said in the new part of a Claude Code transcript (JSON lines)."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

Role = Literal["user", "assistant", "plan", "recalled", "edited", "called", "saved", "refused"]

_BATCH_BYTES = 2_000_000
_EDITING_TOOLS = frozenset({"Edit", "MultiEdit", "Write", "NotebookEdit"})
_SAVING_TOOLS = frozenset({"memory_save", "memory_update", "profile_update"})
_PLANS_FOLDER = (".claude", "plans")
# The editor writes these in the user's or the model's name.
_NOTICES = ("<local-command-", "<task-notification>", "<bash-", "[Request interrupted", "No response requested.")
_PLAN_APPROVED = "User has approved your plan"
_MEMORY_FIELDS = frozenset({"title", "content", "snippet", "text"})


class Message(NamedTuple):
    """Something said, text that came from or went to memhold (`recalled`), or something done.

    That is an accepted `plan`, the path of an `edited` file, the type of a memory that the agent `saved` or that was
    then `refused`, or the name of any other tool that it `called`, where a commit is named "git commit".
    """

    role: Role
    text: str
    at: str | None = None


class Batch(NamedTuple):
    messages: list[Message]
    offset: int
    """Where the next read starts."""


class _Calls(NamedTuple):
    """Tool calls whose results matter, by their ids."""

    memory: dict[str, str]
    """Calls to memhold, with the type that each saves, if any."""
    plans: dict[str, object]


def read_batches(path: Path, offset: int) -> Iterator[Batch]:
    """Yields bounded batches, so that a caller who runs out of time keeps what it has done."""
    if not path.is_file():
        return
    if offset > path.stat().st_size:  # the file was rewritten
        offset = 0
    calls = _Calls({}, {})
    with path.open("rb") as file:
        file.seek(offset)
        while lines := file.readlines(_BATCH_BYTES):
            messages: list[Message] = []
            for line in lines:
                entry = _parse(line)
                if entry is None and not line.endswith(b"\n"):
                    break  # still being written: read it next time
                offset += len(line)
                messages.extend(_messages(entry or {}, calls))
            yield Batch(messages, offset)


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        entry = json.loads(line.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) else None


def _messages(entry: dict[str, Any], calls: _Calls) -> Iterator[Message]:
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
    at = entry["timestamp"] if isinstance(entry.get("timestamp"), str) else None
    blocks = [block for block in blocks if isinstance(block, dict)]
    said = [
        str(block["text"]) for block in blocks if block.get("type") == "text" and isinstance(block.get("text"), str)
    ]
    if (text := "\n\n".join(said).strip()) and not text.startswith(_NOTICES):
        if _is_framed(text):
            yield Message("recalled", text[text.index("<memory ") : text.rfind("</memory>")])
        yield Message(role, text, at)
    for block in blocks:
        if block.get("type") == "tool_use" and isinstance(block.get("input"), dict):
            yield from _tool_call(block, calls)
        elif block.get("type") == "tool_result":
            yield from _tool_result(block, calls)
            if plan := _approved_plan(block, entry.get("toolUseResult"), calls):
                yield Message("plan", plan, at)


def _tool_call(block: dict[str, Any], calls: _Calls) -> Iterator[Message]:
    name, arguments = str(block.get("name")).rpartition("__")[2], block["input"]
    path, command = arguments.get("file_path") or arguments.get("notebook_path"), str(arguments.get("command"))
    if name in _EDITING_TOOLS and isinstance(path, str) and Path(path).parent.parts[-2:] != _PLANS_FOLDER:
        yield Message("edited", path)
    elif name.startswith(("memory_", "profile_")) or "memhold " in command:
        content_type = str(arguments.get("content_type") or "").lower() if name in _SAVING_TOOLS else ""
        calls.memory[str(block.get("id"))] = content_type
        if name in _SAVING_TOOLS or "memhold save " in command:
            yield Message("saved", content_type)
        # What the agent saved by itself needs no second copy.
        yield from (Message("recalled", text) for text in _strings(arguments, _MEMORY_FIELDS))
    else:
        if name == "ExitPlanMode":
            calls.plans[str(block.get("id"))] = arguments.get("plan")
        yield Message("called", "git commit" if "git commit" in command else name)


def _tool_result(block: dict[str, Any], calls: _Calls) -> Iterator[Message]:
    saved_type = calls.memory.get(str(block.get("tool_use_id")))
    ours = saved_type is not None
    if saved_type and block.get("is_error"):
        yield Message("refused", saved_type)
    for text in _strings(block.get("content"), _MEMORY_FIELDS):
        if ours and (structured := _parse(text.encode(errors="replace"))):
            yield from (Message("recalled", part) for part in _strings(structured, _MEMORY_FIELDS))
        elif ours or _is_framed(text):
            yield Message("recalled", text)


def _approved_plan(block: dict[str, Any], record: object, calls: _Calls) -> str | None:
    """Taken from the editor's record or the agent's call, since a file or a web page could imitate the result."""
    plan = (record.get("plan") if isinstance(record, dict) else None) or calls.plans.get(str(block.get("tool_use_id")))
    approved = any(text.startswith(_PLAN_APPROVED) for text in _strings(block.get("content")))
    return plan if approved and isinstance(plan, str) else None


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
