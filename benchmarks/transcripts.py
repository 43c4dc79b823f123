"""Real Claude Code transcripts for `benchmarks.captures`: choosing them, replaying them and writing them out short."""

import hashlib
import json
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from memhold.client.hooks import asking
from memhold.client.hooks.capture import capture_save, captures_in
from memhold.client.hooks.conversation import Conversation
from memhold.client.hooks.handoff import handoff_save
from memhold.client.hooks.transcript import read_batches
from memhold.client.project import Project

SETS = ("tuning", "held-out")
# Characters kept of each kind of entry, before scaling to fit. What is said outlasts what tools return.
_LENGTHS = {"USER": 6000, "AGENT": 4000, "EDIT": 700, "CALL": 300, "RESULT": 400}
_LEAST = {"USER": 1200, "AGENT": 700, "EDIT": 90, "CALL": 0, "RESULT": 0}

Entry = dict[str, Any]


class Replay(NamedTuple):
    """A conversation up to the stop at which the hook first asks, and what the hook itself has saved by then."""

    entries: list[Entry]
    request: str
    saves: list[dict[str, Any]]


def conversations(folder: Path, name: str) -> list[Path]:
    """One set's transcripts, in an order that nobody chose. Each conversation is in one set, at its longest."""
    longest: dict[str, tuple[int, str, Path]] = {}
    for path in sorted(folder.glob("[0-7]?/*/*/full.jsonl")):
        # A resumed conversation has a new id, and the same first message.
        if first := next((entry for entry in islice(_entries(path), 50) if _said(entry, "user")), None):
            found = (path.stat().st_size, first["sessionId"], path)
            longest[first["uuid"]] = max(found, longest.get(first["uuid"], found))
    hashed = sorted((hashlib.sha256(session.encode()).digest(), path) for _, session, path in longest.values())
    return [path for digest, path in hashed if SETS[digest[0] % 2] == name]


def prompts(folder: Path) -> Iterator[str]:
    """What people typed, in both sets."""
    for name in SETS:
        for path in conversations(folder, name):
            yield from filter(None, (_said(entry, "user") for entry in _entries(path)))


def replay(path: Path) -> Replay | None:
    """Runs the stop hook's own code after each turn. None if it would never ask."""
    conversation, entries, saves, offset = Conversation(), [], [], 0
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as growing:
        for turn in _turns(path):
            entries += turn
            growing.writelines(json.dumps(entry) + "\n" for entry in turn)
            growing.flush()
            project = Project("cli", Path(next((entry["cwd"] for entry in entries if "cwd" in entry), "/")))
            for batch in read_batches(Path(growing.name), offset):
                offset = batch.offset
                captures = captures_in(batch.messages, conversation)
                saves += [capture_save(capture, "s", project, "") for capture, _ in captures]
            if asking.is_due(conversation):
                handoff = handoff_save(conversation, "s", project, "")
                request = asking.ask(conversation, "s", project, at_stop=True)
                return Replay(entries, request, [*saves, *([handoff] if handoff else [])])
    return None


def written_out(entries: list[Entry], budget: int) -> str:
    """Within `budget` characters: first each entry is cut shorter, and at last the middle is left out."""
    root = next((entry["cwd"] for entry in entries if "cwd" in entry), "\0")
    parts = [(kind, text.replace(f"{root}/", "")) for entry in entries for kind, text in _parts(entry) if text]
    for scale in (3, 2, 1.4, 1, 0.7, 0.5, 0.35, 0.25, 0.15, 0):
        lengths = {kind: max(_LEAST[kind], int(length * scale)) for kind, length in _LENGTHS.items()}
        text = "\n".join(f"[{kind}] {_clipped(text, lengths[kind])}" for kind, text in parts if lengths[kind])
        if len(text) <= budget:
            break
    return _clipped(text, budget, head=0.25)


def _entries(path: Path) -> Iterator[Entry]:
    with path.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            try:
                entry = json.loads(line)
            except ValueError:  # the set also holds other agents' transcripts
                continue
            is_message = isinstance(entry, dict) and entry.get("type") in ("user", "assistant") and "uuid" in entry
            if is_message and not entry.get("isSidechain") and not entry.get("isMeta") and not _is_filler(entry):
                yield entry


def _is_filler(entry: Entry) -> bool:
    """A reply that the editor made up, after which no hook runs."""
    return entry["message"].get("model") == "<synthetic>"


def _turns(path: Path) -> Iterator[list[Entry]]:
    """Each ends in a reply. The editor runs no stop hook after an interruption."""
    turn: list[Entry] = []
    for entry in _entries(path):
        prompt = _said(entry, "user")
        carries_on = prompt.startswith("[Request interrupted") or entry.get("isCompactSummary")
        if prompt and not carries_on and turn and _said(turn[-1], "assistant"):
            yield turn
            turn = []
        turn.append(entry)
    if turn and _said(turn[-1], "assistant"):
        yield turn


def _blocks(entry: Entry) -> list[dict[str, Any]]:
    content = entry["message"]["content"]
    return content if isinstance(content, list) else [{"type": "text", "text": content}]


def _said(entry: Entry, role: str) -> str:
    return "\n".join(block.get("text", "") for block in _blocks(entry)).strip() if entry["type"] == role else ""


def _parts(entry: Entry) -> Iterator[tuple[str, str]]:
    for block in _blocks(entry):
        if block["type"] == "text":
            yield "USER" if entry["type"] == "user" else "AGENT", block["text"].strip()
        elif block["type"] == "tool_use":
            given = block["input"]
            if written := given.get("new_string") or given.get("content"):
                yield "EDIT", f"{given.get('file_path')}: {' '.join(str(written).split())}"
            elif block["name"] != "TodoWrite":
                yield "CALL", f"{block['name']} {' '.join(' '.join(map(str, given.values())).split())}"
        elif block["type"] == "tool_result":
            content = block.get("content") or ""
            text = content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)
            if not text.startswith(("The file ", "Todos have", "File created")):
                yield "USER" if text.startswith("User has a") else "RESULT", " ".join(text.split())


def _clipped(text: str, length: int, head: float = 0.7) -> str:
    kept = int(length * head)
    return text if len(text) <= length else f"{text[:kept]} […] {text[kept - length :]}"
