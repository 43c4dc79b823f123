"""The handoff that a hook writes for a conversation whose agent has written none."""

import re
from pathlib import Path

from memhold.client.checkout import current_branch
from memhold.client.hooks.conversation import Conversation, digest
from memhold.client.hooks.echoes import Echoes
from memhold.client.hooks.progress import replies
from memhold.client.hooks.prose import sentences
from memhold.client.hooks.saves import Save, placement
from memhold.client.project import Project
from memhold.text.quoting import shorten
from memhold.text.secrets import redact

_NEXT_STEPS = ("next", "remaining", "still ", "todo", "to do", "left to")
_START_CHARS = 450
_END_CHARS = 350
# A handoff leaves out code, tables and most headings, so a colon before one would lead nowhere.
_BEFORE_BLOCK = re.compile(r":(?=\**\s*(?:\n[ \t]*(?:```|\||#)|\Z))")
_NUMBERED_HEADING = re.compile(r"^#+ +(?=\d)", re.MULTILINE)
_WITHDRAWN = "withdrawn"


def handoff_save(conversation: Conversation, session: str, project: Project | None, at: str) -> Save | None:
    """None if the conversation has no substance yet, or nothing has changed since its last handoff."""
    common = {"content_type": "handoff", "key": f"handoff-{digest(session)}"}
    if conversation.has_own_handoff:
        if conversation.handoff in ("", _WITHDRAWN):
            return None
        conversation.handoff = _WITHDRAWN
        return {**common, "session": session, "withdrawn": True}
    outcome = " Then: ".join(filter(None, (_outcome(conversation, reply) for reply in replies(conversation))))
    # Work that a slash command started has edits, but no request in words.
    if [bool(conversation.requests), bool(outcome), bool(conversation.files)].count(True) < 2:
        return None
    first, *later = conversation.requests or [""]
    commit = "run after the last edit" if conversation.committed else "not run by the agent since its last edit"
    parts = {
        "Task": first,
        "Where it stands": outcome,
        "Later requests": " | ".join(later),
        "Files changed": ", ".join(_relative(path, project) for path in conversation.files),
        "git commit": commit if conversation.files else "",
        "Branch": current_branch(project.root) if project else None,
    }
    content = redact("\n".join(f"{label}: {text}" for label, text in parts.items() if text)).text
    if digest(content) == conversation.handoff:
        return None
    conversation.handoff = digest(content)
    title = f"Handoff: {shorten(first or outcome, 70)}"
    return {"title": title, "content": content, "occurred_at": at, **common, **placement("handoff", session, project)}


def _outcome(conversation: Conversation, reply: str) -> str:
    """How a reply starts, and then what it says is still to be done, or else how it ends."""
    recalled = Echoes(conversation.recalled)
    text = _BEFORE_BLOCK.sub(".", _NUMBERED_HEADING.sub("", reply))
    said = [sentence for sentence in sentences(text)[:200] if not recalled.resembles(sentence)]
    ending = len(said)
    while ending and len(" ".join(said[ending - 1 :])) <= _END_CHARS:
        ending -= 1
    cut = next((index for index, text in enumerate(said) if text.lower().startswith(_NEXT_STEPS)), ending)
    return f"{shorten(' '.join(said[:cut]), _START_CHARS)} {shorten(' '.join(said[cut:]), _END_CHARS)}".strip()


def _relative(path: str, project: Project | None) -> str:
    """Folders outside the checkout say more about the laptop than about the work."""
    file = Path(path).resolve()
    return file.relative_to(project.root).as_posix() if project and file.is_relative_to(project.root) else file.name
