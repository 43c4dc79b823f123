"""claude.ai's data export: conversations, memories and projects."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from memhold.client.importing import chat_documents, fields
from memhold.client.importing.entries import Entry, Former, Item, LeftOut, Skipped, Unreadable, each
from memhold.client.importing.files import File

NAME = "claude.ai"
_MEMORY_KEYS = {"conversations_memory", "project_memories", "memory_files"}
_MESSAGE_KEYS = ("uuid", "text", "content", "sender", "created_at", "attachments", "files", "files_v2")
# What a message's `text` has in place of each use of a tool.
_PLACEHOLDER = re.compile(
    r"^(?:```\n)?(?:This block is not supported|Viewing artifacts created via the Analysis Tool).{0,150}$"
    r"(?:\n```$)?\n?",
    re.MULTILINE,
)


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

    drafts = chat_documents.Drafts("artifact")

    def convert(place: str, value: Any) -> Iterator[Entry]:
        message = fields.record(value, "the message")
        written, said = fields.text(message, "text"), spoken(message.get("content"))
        item = Item(
            place,
            _without_placeholders(said if said and written.strip() != said.strip() else written),
            title,
            occurred_at=file.time(message.get("created_at"), chat.get("created_at")),
            session=session,
            source=fields.origin(NAME, fields.text(message, "sender")),
            identity=fields.text(message, "uuid") or place.rpartition(" ")[2],
            former=[Former(title, written or said)],
        )
        yield from fields.unread(message, *_MESSAGE_KEYS)
        yield from _use_tools(drafts, replace(item), message.get("content"))
        attached = list(_attachments(item, message))
        yield item
        yield from attached

    yield from fields.unread(chat, "uuid", "name", "created_at", "chat_messages")
    yield from each(((f"{place}, message {number}", one) for number, one in enumerate(messages, 1)), convert)
    yield from drafts.entries()


def _without_placeholders(text: str) -> str:
    kept, found = _PLACEHOLDER.subn("", text)
    return kept.strip() if found else text


def _attachments(item: Item, message: dict[str, Any]) -> Iterator[Entry]:
    """The export holds the text of what was pasted or uploaded as text, and only the names of other files."""
    named = {fields.text(one, "file_name") for one in fields.listed(message, "files") if isinstance(one, dict)}
    for number, attachment in enumerate(map(fields.record, fields.listed(message, "attachments")), 1):
        name = fields.text(attachment, "file_name")
        if text := fields.text(attachment, "extracted_content"):
            named.discard(name)
            yield chat_documents.document(item, "attachment", name, text, number)
        else:
            named.add(name)
    if named:
        yield LeftOut("images and files whose text the export does not hold", len(named))


def _use_tools(drafts: chat_documents.Drafts, item: Item, content: object) -> Iterator[LeftOut]:
    for block in (one for one in content if isinstance(one, dict)) if isinstance(content, list) else ():
        tool, given = (
            (fields.text(block, "name") if block.get("type") == "tool_use" else ""),
            fields.part(block, "input"),
        )
        if tool not in ("artifacts", "create_file", "str_replace"):
            yield from unspoken([block]) if block.get("name") != "artifacts" else ()
            continue
        name = fields.text(given, "id", "path", "title")
        if text := fields.text(given, "content", "file_text"):
            drafts.write(item, name, text, fields.text(given, "title") or fields.text(given, "path").rpartition("/")[2])
        elif tool == "artifacts" or name in drafts:
            drafts.replace_text(item, name, str(given.get("old_str") or ""), str(given.get("new_str") or ""))
        else:
            yield from unspoken([block])


def unspoken(content: object) -> Iterator[LeftOut]:
    """Counts what `spoken` passes over."""
    for block in content if isinstance(content, list) else ():
        if isinstance(block, dict) and (kind := str(block.get("type", "text"))) != "text":
            yield LeftOut(f"{kind[:40].replace('_', ' ')} blocks")


def spoken(content: object) -> str:
    """The text of a message in Anthropic's form, without thinking, tool calls and their results."""
    if isinstance(content, str):
        return content
    blocks = content if isinstance(content, list) else []
    texts = (fields.text(one, "text") for one in blocks if isinstance(one, dict) and one.get("type", "text") == "text")
    return "\n\n".join(filter(None, texts))


def _memories(file: File, place: str, row: dict[str, Any]) -> Iterator[Entry]:
    yield from fields.unread(row, *_MEMORY_KEYS)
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
    others = fields.rest(row, "name", "created_at", "description", "prompt_template", "docs", "is_starter_project")
    yield Item(place, about, name, "project", occurred_at=when, source=NAME, metadata=others)
    for number, document in enumerate(map(fields.record, fields.listed(row, "docs")), 1):
        item = Item(f"{place}, document {number}", fields.text(document, "content"), content_type="project")
        item.title, item.source = f"{name}: {fields.text(document, 'filename')}", NAME
        item.occurred_at = file.time(document.get("created_at")) or when
        yield item
