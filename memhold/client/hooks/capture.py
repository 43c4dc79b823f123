"""Turns new messages into saves, with no model: an accepted plan, and what the rules in `extraction` find."""

from collections.abc import Iterator

from memhold.client.hooks import plans, progress
from memhold.client.hooks.conversation import Conversation
from memhold.client.hooks.echoes import Echoes
from memhold.client.hooks.extraction import Capture, forbids, from_assistant, from_user, is_personal
from memhold.client.hooks.prose import clean, with_blocks
from memhold.client.hooks.saves import Save, placement
from memhold.client.hooks.transcript import Message
from memhold.client.project import Project

_TYPES = {"fix": "observation", "correction": "observation"}


def captures_in(messages: list[Message], conversation: Conversation) -> Iterator[tuple[Capture, Message]]:
    """Also notes the work's progress in `conversation`."""
    recalled, captured = Echoes(conversation.recalled), Echoes(conversation.captured)
    for message in messages:
        if message.role == "recalled":
            recalled.add(message.text)
    for message in messages:
        for capture in _follow(message, conversation):
            is_echo = Echoes.resembles if capture.by_model else Echoes.repeats
            # A plan may well build on what was recalled, and still be news.
            if capture.title or not (is_echo(recalled, capture.text) or is_echo(captured, capture.text)):
                captured.add(capture.text)
                yield capture, message


def capture_save(capture: Capture, session: str, project: Project | None, at: str) -> Save:
    if project and is_personal(capture) and capture.kind not in project.shared:
        project = None
    warns = capture.kind == "correction" and forbids(capture.text)
    return {
        **({"title": capture.title} if capture.title else {}),
        "content": capture.text,
        "content_type": "antipattern" if warns else _TYPES.get(capture.kind, capture.kind),
        "occurred_at": at,
        **placement(capture.kind, session, project),
    }


def _follow(message: Message, conversation: Conversation) -> list[Capture]:
    match message.role:
        case "user" | "plan" if message.role == "plan" or message.text.startswith(plans.ACCEPTED):
            plan = plans.read_plan(clean(message.text))
            progress.note_prompt(conversation, f"Implement the plan: {plan.title}")
            conversation.has_plan = conversation.has_plan or bool(plan.text)
            return [Capture("decision", plan.text, by_model=True, title=plan.title)] if plan.text else []
        case "user" if not message.text.startswith("<memhold-request>"):  # Cursor sends the request as a prompt
            text = clean(message.text)
            progress.note_prompt(conversation, text)
            return _whole(from_user(text, conversation.last_reply), text)
        case "assistant" if text := clean(message.text):
            conversation.last_reply = text
            progress.note_reply(conversation, text)
            return [] if conversation.turn["asked"] else _whole(from_assistant(text), text)
        case "edited":
            progress.note_edit(conversation, message.text)
        case "called":
            progress.note_tool_call(conversation)
            conversation.committed = conversation.committed or message.text == "git commit"
        case "saved":
            conversation.note_saved()
            conversation.has_own_handoff = conversation.has_own_handoff or message.text == "handoff"
        case "refused" if message.text == "handoff":
            conversation.has_own_handoff = False
    return []


def _whole(captures: Iterator[Capture], source: str) -> list[Capture]:
    return [capture._replace(text=text) for capture in captures if (text := with_blocks(capture.text, source))]
