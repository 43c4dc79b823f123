"""Turns new messages into saves: what they settled, and the conversation's handoff."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from memhold.client.checkout import current_branch
from memhold.client.hooks.conversation import Conversation, digest
from memhold.client.hooks.echoes import Echoes, content_words
from memhold.client.hooks.extraction import Capture, forbids, from_assistant, from_user, is_personal
from memhold.client.hooks.prose import clean, sentences
from memhold.client.hooks.transcript import Message
from memhold.client.project import Project
from memhold.text.quoting import shorten
from memhold.text.secrets import redact

_TYPES = {"fix": "observation", "correction": "observation"}
_MAX_REQUESTS = 4
_MAX_FILES = 15
_NEXT_STEPS = ("next", "remaining", "still ", "todo", "to do", "left to")


def captures_in(messages: list[Message], conversation: Conversation) -> Iterator[tuple[Capture, Message]]:
    """Also notes in `conversation` what its handoff needs."""
    recalled, captured = Echoes(conversation.recalled), Echoes(conversation.captured)
    for message in messages:
        if message.role == "recalled":
            recalled.add(message.text)
        elif message.role == "edited":
            conversation.files = [*(path for path in conversation.files if path != message.text), message.text]
            del conversation.files[:-_MAX_FILES]
    for message in messages:
        if message.role not in ("user", "assistant") or not (text := clean(message.text)):
            continue
        if message.role == "user":
            found = list(from_user(text, conversation.last_reply))
            _note_request(conversation, text, recalled)
        else:
            found = list(from_assistant(text))
            conversation.last_reply = text
        for capture in found:
            is_echo = Echoes.resembles if capture.by_model else Echoes.repeats
            if not is_echo(recalled, capture.text) and not is_echo(captured, capture.text):
                captured.add(capture.text)
                yield capture, message


def capture_save(capture: Capture, session: str, project: Project | None, at: str) -> dict[str, Any]:
    """The arguments for `memory_save`."""
    if project and is_personal(capture) and capture.kind not in project.shared:
        project = None
    warns = capture.kind == "correction" and forbids(capture.text)
    return {
        "content": capture.text,
        "content_type": "antipattern" if warns else _TYPES.get(capture.kind, capture.kind),
        "occurred_at": at,
        **_placement(capture.kind, session, project),
    }


def handoff_save(conversation: Conversation, session: str, project: Project | None, at: str) -> dict[str, Any] | None:
    """None if the conversation has no substance yet, or nothing has changed since its last handoff."""
    outcome = _outcome(conversation)
    if not conversation.requests or not (outcome or conversation.files):
        return None
    first, *later = conversation.requests
    branch = current_branch(project.root) if project else None
    parts = {
        "Task": first,
        "Where it stands": outcome,
        "Later requests": " | ".join(later),
        "Files changed": ", ".join(_relative(path, project) for path in conversation.files),
        "Branch": branch,
    }
    content = redact("\n".join(f"{label}: {text}" for label, text in parts.items() if text)).text
    if digest(content) == conversation.handoff:
        return None
    conversation.handoff = digest(content)
    return {
        "title": f"Handoff: {shorten(first, 70)}",
        "content": content,
        "content_type": "handoff",
        "occurred_at": at,
        "key": f"handoff-{digest(session)}",
        **_placement("handoff", session, project),
    }


def _placement(kind: str, session: str, project: Project | None) -> dict[str, Any]:
    """Without a namespace the server keeps a memory private."""
    tags = ["captured", *([kind] if kind in _TYPES else []), *([project.tag] if project else [])]
    where: dict[str, Any] = {"namespace": project.namespace} if project and kind in project.shared else {}
    if project and project.unconfirmed:
        where["repository"] = project.unconfirmed
    return {"tags": tags, "session": session, **where}


def _note_request(conversation: Conversation, text: str, recalled: Echoes) -> None:
    request = shorten(" ".join(sentence for sentence in sentences(text)[:4] if not recalled.repeats(sentence)), 240)
    if len(content_words(request)) >= 3 and request not in conversation.requests:
        conversation.requests.append(request)
        del conversation.requests[1 : 1 - _MAX_REQUESTS]


def _outcome(conversation: Conversation) -> str:
    """The start of the last reply, and whatever it says is still to be done."""
    recalled = Echoes(conversation.recalled)
    said = [sentence for sentence in sentences(conversation.last_reply)[:60] if not recalled.resembles(sentence)]
    todo = next((index for index, text in enumerate(said) if text.lower().startswith(_NEXT_STEPS)), len(said))
    return f"{shorten(' '.join(said[:todo]), 450)} {shorten(' '.join(said[todo:]), 300)}".strip()


def _relative(path: str, project: Project | None) -> str:
    """Folders outside the checkout say more about the laptop than about the work."""
    file = Path(path).resolve()
    return file.relative_to(project.root).as_posix() if project and file.is_relative_to(project.root) else file.name
