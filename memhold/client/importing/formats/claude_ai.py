"""claude.ai's data export: conversations, memories and projects."""

import re
from collections.abc import Iterator
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.entries import Entry, Item, Skipped, Unreadable, each
from memhold.client.importing.files import File

NAME = "claude.ai"
_MEMORY_KEYS = {"conversations_memory", "project_memories", "memory_files"}


def recognises(file: File) -> bool:
    json = file.json
    memories = any(row.keys() & _MEMORY_KEYS for row in json.sample)
    chats = json.has("chat_messages") or json.list_with("chat_messages") is not None
    return chats or memories or json.has("uuid", "prompt_template", "docs") or _is_manifest(file)


def _is_manifest(file: File) -> bool:
    # The manifest's fields are not documented; the names of the parts that it lists are known.
    parts = re.search(r"(conversations|memories|projects)-\d+\.zip", file.head)
    return bool(parts and file.json.sample) and not file.json.has("content") and not file.json.has("type")


def read(file: File) -> Iterator[Entry]:
    under = file.json.list_with("chat_messages")
    if under or file.json.has("chat_messages"):
        yield from each(file.json.records(under, "conversation"), lambda place, row: _conversation(file, place, row))
    elif any(row.keys() & _MEMORY_KEYS for row in file.json.sample):
        yield from each(file.json.records(), lambda place, row: _memories(file, place, fields.record(row)))
    elif file.json.has("docs") or not _is_manifest(file):
        yield from each(file.json.records(noun="project"), lambda place, row: _project(file, place, fields.record(row)))
    elif file.alone:
        raise Unreadable("this is only the export's manifest: download the zips first, then import their folder")
    else:
        yield Skipped(file.name, "an export's manifest (download the zips first, if they are not here)")


def _conversation(file: File, place: str, value: Any) -> Iterator[Entry]:
    chat = fields.record(value, "the conversation")
    if "chat_messages" not in chat:
        raise Unreadable("the conversation has no `chat_messages`")
    messages = fields.listed(chat, "chat_messages")
    if not messages:
        yield Skipped(place, "an empty conversation")
    title, session = fields.text(chat, "name"), fields.text(chat, "uuid", "name") or place

    def convert(place: str, value: Any) -> Iterator[Entry]:
        message = fields.record(value, "the message")
        yield Item(
            place,
            fields.text(message, "text") or spoken(message.get("content")),
            title,
            occurred_at=file.time(message.get("created_at"), chat.get("created_at")),
            session=session,
            source=fields.origin(NAME, fields.text(message, "sender")),
            identity=fields.text(message, "uuid") or place.rpartition(" ")[2],
        )

    yield from each(((f"{place}, message {number}", one) for number, one in enumerate(messages, 1)), convert)


def spoken(content: object) -> str:
    """The text of a message in Anthropic's form, without thinking, tool calls and their results."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else []
    texts = (fields.text(one, "text") for one in blocks if isinstance(one, dict) and one.get("type", "text") == "text")
    return "\n\n".join(filter(None, texts))


def _memories(file: File, place: str, row: dict[str, Any]) -> Iterator[Entry]:
    if summary := fields.text(row, "conversations_memory"):
        yield Item(place, summary, "Memory from conversations", source=NAME)
    projects = fields.part(row, "project_memories")
    for project in projects:
        yield Item(place, fields.text(projects, project), f"Memory of project {project}", "project", source=NAME)
    for note in map(fields.record, fields.listed(row, "memory_files")):
        when = file.time(note.get("updated_at"))
        yield Item(place, fields.text(note, "content"), fields.text(note, "path"), occurred_at=when, source=NAME)


def _project(file: File, place: str, row: dict[str, Any]) -> Iterator[Entry]:
    if row.get("is_starter_project"):
        yield Skipped(place, "claude.ai's example project")
        return
    name, when = fields.text(row, "name"), file.time(row.get("created_at"))
    about = f"{fields.text(row, 'description')}\n\n{fields.text(row, 'prompt_template')}".strip()
    yield Item(place, about, name, "project", occurred_at=when, source=NAME)
    for number, document in enumerate(map(fields.record, fields.listed(row, "docs")), 1):
        item = Item(f"{place}, document {number}", fields.text(document, "content"), content_type="project")
        item.title, item.source = f"{name}: {fields.text(document, 'filename')}", NAME
        item.occurred_at = file.time(document.get("created_at")) or when
        yield item
