"""ChatGPT's data export: the branch of each conversation that was on the screen."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from memhold.client.importing import chat_documents, fields, json_file
from memhold.client.importing.entries import Entry, Former, Item, LeftOut, Skipped, Unreadable, each
from memhold.client.importing.files import File

NAME = "chatgpt"
_UNSPOKEN = {"thoughts", "reasoning_recap", "user_editable_context", "model_editable_context"}
# Where the app shows a source or a widget, the text has its id between two private characters.
_CITATION = re.compile(" ?\ue200([^\ue200\ue201]{0,2000})\ue201|[\ue203\ue204\ue206]")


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

    branch = _branch(chat)
    canvases = chat_documents.Drafts("canvas")
    replies = {name: reply for (name, _), (_, reply) in pairwise(branch) if isinstance(reply, dict)}

    def convert(place: str, node: tuple[str, Any]) -> Iterator[Entry]:
        message = fields.record(node[1], "the message")
        role, content = fields.text(fields.part(message, "author"), "role"), fields.part(message, "content")
        about, recipient = fields.part(message, "metadata"), fields.text(message, "recipient")
        hidden = about.get("is_visually_hidden_from_conversation")
        to_tool = role == "assistant" and recipient not in ("", "all", "bio")
        is_canvas = to_tool and recipient in ("canmore.create_textdoc", "canmore.update_textdoc")
        is_upload = content.get("content_type") == "tether_quote" and fields.text(content, "url").startswith("file-")
        unspoken = role in ("system", "tool") or fields.text(content, "content_type") in _UNSPOKEN
        if (hidden or to_tool or unspoken) and not (is_canvas or is_upload):
            yield Skipped(place, "a system, tool or hidden message")
            return
        parts = [part.get("text") if isinstance(part, dict) else part for part in fields.listed(content, "parts")]
        text = "\n\n".join(part for part in parts if isinstance(part, str) and part) or fields.text(content, "text")
        item = Item(
            place,
            text,
            title,
            occurred_at=file.time(message.get("create_time"), chat.get("create_time")),
            session=session,
            source=fields.origin(NAME, role),
            identity=node[0],
        )
        if is_canvas:
            yield from _edit_canvas(canvases, item, replies.get(node[0], {}))
        elif is_upload:
            yield chat_documents.document(item, "attachment", fields.text(content, "title"), text, 1)
        else:
            if files := max(parts.count(None), len(fields.listed(about, "attachments"))):
                yield LeftOut("images and files attached to messages", files)
            item.content, item.former = _CITATION.sub(_shown_name, text), [Former(title, text)]
            item.metadata = {"model": about.get("model_slug")}
            yield item

    if not branch:
        yield Skipped(place, "an empty conversation")
    nodes = fields.part(chat, "mapping").values()
    if others := sum(isinstance(node, dict) and node.get("message") is not None for node in nodes) - len(branch):
        yield LeftOut("messages that were edited or regenerated afterwards", others)
    yield from fields.unread(chat, "title", "conversation_id", "id", "create_time", "mapping", "current_node")
    yield from each(((f"{place}, message {number}", node) for number, node in enumerate(branch, 1)), convert)
    yield from canvases.entries()


def _shown_name(citation: re.Match[str]) -> str:
    """A person or a place is written as its kind and name, and the sentence needs the name."""
    named = re.match(r'(?:entity|product)\ue202\["[^"]*", ?"([^"]*)"', citation[1] or "")
    return citation[0].partition("\ue200")[0] + named[1] if named else ""


def _edit_canvas(canvases: chat_documents.Drafts, call: Item, reply: dict[str, Any]) -> Iterator[Entry]:
    """The call has the text or the edits as JSON. The tool's reply says which canvas they went to."""
    name = fields.text(fields.part(fields.part(reply, "metadata"), "canvas"), "textdoc_id")
    try:
        given = fields.record(json_file.parse(call.content))
    except Unreadable:  # The model broke off, or wrote bad JSON. Its words are worth keeping all the same.
        yield chat_documents.document(call, "canvas", "", call.content, 1)
        return
    if "content" in given:
        canvases.write(call, name or call.identity, fields.text(given, "content"), fields.text(given, "name"))
    for update in map(fields.record, fields.listed(given, "updates")):
        pattern, new = fields.text(update, "pattern"), str(update.get("replacement") or "")
        target = name if name in canvases else canvases.latest
        canvases.replace_pattern(call, target, pattern, new, everywhere=update.get("multiple") is True)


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
