"""Markdown notes, a memory each: Obsidian, basic-memory, Claude Code's memory folder, and memhold's own."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from memhold.client.importing import fields, front_matter
from memhold.client.importing.dates import AmbiguousDate
from memhold.client.importing.entries import DELETED, Entry, Item, Link, Notice, Skipped, Unreadable
from memhold.client.importing.files import File
from memhold.text.export_format import MARKDOWN_VERSION, too_new

NAME = "markdown"

_CODE = re.compile(r"^(```|~~~).*?(?:^\1|\Z)|`[^`\n]{1,500}`", re.DOTALL | re.MULTILINE)
_WIKI_LINK = re.compile(r"(?:^[ \t]*[-*] ([A-Za-z][\w-]{0,39}) )?\[\[([^\[\]|#\n]{1,300})[^\[\]\n]{0,300}\]\]", re.M)
_FILE_LINK = re.compile(r"\]\(<?([^():\n]{1,300}\.md)(?:#[^()\s]{0,200})?>?\)")
_ATTACHMENT = re.compile(r"\.(png|jpe?g|gif|svg|webp|pdf|mp[34]|m4a|wav|webm|canvas)$", re.IGNORECASE)
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")
_COLOUR = re.compile(r"[0-9a-fA-F]{6}|(.)\1\1")
_DATES = ("occurred_at", "date", "created", "created_at", "date_created", "creation_date")
_NOT_CONTENT = {"cssclass", "cssclasses", "publish", "layout", "modified", "updated", "updated_at", "date_modified"}


def recognises(file: File) -> bool:
    if file.suffix in (".md", ".markdown", ".mdx", ".mdc"):
        return True
    return file.alone and file.suffix != ".txt" and bool(re.match(r"\s*(---[ \t]*\n\w+:|# \S)", file.head))


def read(file: File) -> Iterator[Entry]:
    found, body = front_matter.split(file.text())
    properties = {re.sub(r"[ -]", "_", name.strip().lower()): value for name, value in found.items()}
    own = properties["memhold"] if isinstance(properties.get("memhold"), str) else ""
    if own:  # A relation may differ from another only by `-` and `_`.
        properties = found
    if own and own != str(MARKDOWN_VERSION):
        raise Unreadable(too_new(own, MARKDOWN_VERSION))
    if (own and "page" in properties) or _is_index(file, body):
        yield Skipped(file.name, "an index of other notes")
    elif str(properties.get("deleted")).lower() == "true" or properties.get("status") == "deleted":
        yield Skipped(file.name, DELETED)
    else:
        yield from _note(file, properties, body, bool(own))


def _note(file: File, properties: dict[str, Any], body: str, own: bool) -> Iterator[Entry]:
    def take(*names: str) -> str:
        name = next((name for name in names if properties.get(name) and isinstance(properties[name], str)), None)
        return str(properties.pop(name)) if name else ""

    def take_list(*names: str) -> list[str]:
        usable = [name for name in names if not isinstance(properties.get(name), dict)]
        return [entry for name in usable for entry in fields.names(properties.pop(name, None))]

    for name, value in fields.part(properties, "metadata").items():
        properties.setdefault(name, value)
    if isinstance(properties.get("metadata"), dict):
        del properties["metadata"]
    heading = re.match(r"\s*# (.+)", body)
    fallback = "" if own else file.stem if file.suffix else heading[1] if heading else ""
    item = Item(file.name, body.strip(), title=take("title", "name") or fallback)
    item.content_type = take("content_type", "type")
    item.session = take("session")
    item.pinned = take("pinned").lower() in ("true", "yes")
    item.archived = take("archived").lower() in ("true", "yes")
    item.source = fields.origin(take("source") or NAME, take("author"))
    prose = _CODE.sub("", body)
    item.tags = take_list("tags", "tag") + [tag for tag in _TAG.findall(prose) if not (own or _COLOUR.fullmatch(tag))]
    if own:
        item.namespace, item.key, item.identity = take("namespace"), take("key"), take("id")
        item.native = {"home": take("home") == "true", "superseded": take("superseded") == "true"}
    in_name = re.match(r"\d{4}-\d\d-\d\d(?!\d)", file.stem)
    for field, written in (
        ("occurred_at", take(*_DATES) or (in_name[0] if in_name else "")),
        ("expires_at", take("expires_at", "expires")),
    ):
        try:
            setattr(item, field, None if fields.is_placeholder(written) else file.time(written.strip("[]")))
        except AmbiguousDate:
            raise
        except Unreadable as error:  # Often a template's {{date}}: no reason to leave the note behind.
            yield Notice(file.name, f"imported without its date: {error.message}")
    path = posixpath.splitext(file.name)[0]
    tails = ["/".join(path.split("/")[start:]) for start in range(path.count("/") + 1)]
    called = [*tails, item.title, take("permalink"), *take_list("aliases", "alias")]
    item.names = (f"file:{file.name}", *(_name(name) for name in called if name))
    links = list(_links(file, item.names[0], properties, "" if own else prose))
    rest = {name: value for name, value in properties.items() if name not in _NOT_CONTENT}
    if not own:
        item.content = f"{item.content}\n\n{fields.as_lines(rest)}".strip()
    yield item
    yield from links


def _links(file: File, source: str, properties: dict[str, Any], prose: str) -> Iterator[Link]:
    found = [(relation, target) for relation, target in _WIKI_LINK.findall(prose) if not _ATTACHMENT.search(target)]
    for name, value in properties.items():
        if "memhold" in properties and not name.startswith(("link_", "superseded_by")):
            continue
        for entry in value if isinstance(value, list) else [value]:
            # YAML reads an unquoted [[Target]] as a list in a list.
            written = f"[[{entry[0]}]]" if isinstance(entry, list) and len(entry) == 1 else str(entry)
            found += [(name.removeprefix("link_"), target) for _, target in _WIKI_LINK.findall(written)]
    targets = [(relation.lower() or "related", _target(file, target)) for relation, target in found]
    targets += [("related", _target(file, unquote(target))) for target in _FILE_LINK.findall(prose)]
    for relation, target in dict.fromkeys(targets):
        if relation == "superseded_by":
            yield Link(file.name, target, source, "supersedes")
        else:
            yield Link(file.name, source, target, relation)


def _target(file: File, written: str) -> str:
    """A note beside this one comes before one of the same name elsewhere."""
    written = written.strip().removesuffix("\\").removesuffix(".md")
    beside = file.neighbour(f"{written}.md")
    return f"file:{beside.name}" if beside else _name(written)


def _name(written: str) -> str:
    return "note:" + re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFC", written).strip().casefold())


def _is_index(file: File, body: str) -> bool:
    """Claude Code's MEMORY.md, unless it holds facts of its own."""
    lines = [line for line in body.split("\n") if line.strip() and not line.startswith("#")]
    return file.base_name == "MEMORY.md" and not file.alone and all(_FILE_LINK.search(line) for line in lines)
