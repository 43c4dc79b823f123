"""ChatGPT's data export: the branch of each conversation that was on the screen."""

from collections.abc import Iterator
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import Entry, Item, Skipped, Unreadable, each
from memhold.client.importing.files import File

NAME = "chatgpt"
_UNSPOKEN = {"thoughts", "reasoning_recap", "user_editable_context", "model_editable_context"}


def recognises(file: File) -> bool:
    json = file.json
    marked = json.has("current_node") or json.has("mapping", "title") or json.has("mapping", "create_time")
    return marked or json.list_with("mapping", "current_node") is not None


def read(file: File) -> Iterator[Entry]:
    records = file.json.records(file.json.list_with("mapping", "current_node"), "conversation")
    return each(records, lambda place, row: _conversation(file, place, fields.record(row, "the conversation")))


def _conversation(file: File, place: str, chat: dict[str, Any]) -> Iterator[Entry]:
    title = fields.text(chat, "title")
    session = fields.text(chat, "conversation_id", "id", "title") or place

    def convert(place: str, node: tuple[str, Any]) -> Iterator[Entry]:
        message = fields.record(node[1], "the message")
        role, content = fields.text(fields.part(message, "author"), "role"), fields.part(message, "content")
        hidden = fields.part(message, "metadata").get("is_visually_hidden_from_conversation")
        to_tool = role == "assistant" and fields.text(message, "recipient") not in ("", "all", "bio")
        if hidden or to_tool or role in ("system", "tool") or fields.text(content, "content_type") in _UNSPOKEN:
            yield Skipped(place, "a system, tool or hidden message")
            return
        parts = (part.get("text") if isinstance(part, dict) else part for part in fields.listed(content, "parts"))
        yield Item(
            place,
            "\n\n".join(part for part in parts if isinstance(part, str) and part) or fields.text(content, "text"),
            title,
            occurred_at=file.time(message.get("create_time"), chat.get("create_time")),
            session=session,
            source=fields.origin(NAME, role),
            identity=node[0],
        )

    branch = _branch(chat)
    if not branch:
        yield Skipped(place, "an empty conversation")
    yield from each(((f"{place}, message {number}", node) for number, node in enumerate(branch, 1)), convert)


def _branch(chat: dict[str, Any]) -> list[tuple[str, Any]]:
    """The messages from the root to the current node, with their nodes' ids."""
    if chat.get("mapping") is None:
        return []
    nodes = fields.record(chat["mapping"], "`mapping`")
    at = fields.text(chat, "current_node")
    if at not in nodes:
        parents = {fields.text(fields.part(nodes, name), "parent") for name in nodes}
        at = next((name for name in reversed(nodes) if name not in parents), next(iter(nodes), ""))
    path: dict[str, Any] = {}
    while at in nodes:
        if at in path:
            raise Unreadable("the conversation's messages form a loop")
        node = fields.record(nodes[at], "a node of `mapping`")
        path[at] = node.get("message")
        at = fields.text(node, "parent")
    return [(name, message) for name, message in reversed(path.items()) if message is not None]
