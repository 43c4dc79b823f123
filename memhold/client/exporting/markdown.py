"""An export as Markdown pages: a note for each memory, a page for each entity and namespace, and an index.

The same memories always give the same bytes. A note's body is its memory's text, untouched; links are properties.
"""

import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from memhold.client.exporting.entities import Entities
from memhold.client.exporting.fetching import Export, Record
from memhold.client.exporting.names import heading_of, namespace_path, note_path
from memhold.text.export_format import MARKDOWN_VERSION, inert_json, json_line
from memhold.text.quoting import printable


class _Note(NamedTuple):
    path: str
    occurred_at: str
    content_type: str
    standing: str


def pages(export: Export) -> Iterator[tuple[str, str]]:
    """Each file's path and text."""
    notes: dict[int, _Note] = {}
    by_namespace: dict[str, list[int]] = defaultdict(list)
    entities = Entities()
    # A note links to later ones by their file names, so the records are read twice.
    with tempfile.TemporaryFile() as spool:
        for record in export:
            path = note_path(record["namespace"], heading_of(record["title"], record["content"]), record["id"])
            standing = "superseded" if record["superseded"] else "archived" if record["state"] == "archived" else ""
            notes[record["id"]] = _Note(path, record["occurred_at"], record["content_type"], standing)
            by_namespace[record["namespace"]].append(record["id"])
            entities.declare(record)
            spool.write(json_line(record | {"revisions": []}))
        spool.seek(0)
        for record in map(json.loads, spool):
            properties = _properties(record, notes, record["namespace"] in export.header.get("home", ()))
            properties["entities"] = [f"[[{entity.path}]]" for entity in entities.mentioned_in(record)]
            yield f"{notes[record['id']].path}.md", f"{_front_matter(properties)}{record['content']}\n"
    for entity in entities:
        sections = {"About": _listed(notes, entity.cards), "Memories": _listed(notes, entity.mentions)}
        yield f"{entity.path}.md", _page("entity", entity.name, sections)
    namespace_lines = []
    for namespace, ids in sorted(by_namespace.items()):
        path = namespace_path(namespace)
        namespace_lines.append(f"- [[{path}|{namespace}]] ({len(ids)})")
        yield f"{path}.md", _page("namespace", namespace, _by_type(notes, ids))
    entity_lines = [f"- {_link(entity.path)} ({len(entity.mentions)})" for entity in entities]
    yield "index.md", _page("index", "Memories", {"Namespaces": namespace_lines, "Entities": entity_lines})


def _properties(record: Record, notes: Mapping[int, _Note], home: bool) -> dict[str, Any]:
    properties = {"id": record["id"], "title": record["title"], "type": record["content_type"]}
    plain = ("namespace", "tags", "occurred_at", "expires_at", "author", "session", "key", "source", "pinned")
    properties |= {name: record[name] for name in plain}
    properties |= {name: record.get(name) for name in ("files", "path", "url", "stale")}
    # As JSON in a string: Obsidian's properties are flat, and YAML's readers disagree on what is a number.
    properties["metadata"] = record.get("metadata") and json.dumps(record["metadata"], ensure_ascii=False)
    properties |= {"home": home, "archived": record["state"] == "archived", "superseded": record["superseded"]}
    if record["superseded_by"] in notes:
        properties["superseded_by"] = f"[[{notes[record['superseded_by']].path}]]"
    for link in record["links"]:
        if link["to"] in notes:
            properties.setdefault(f"link_{link['relation']}", []).append(f"[[{notes[link['to']].path}]]")
    return properties


def _front_matter(properties: Mapping[str, Any]) -> str:
    """Values are written as JSON, which is YAML too, so no text can start a property of its own."""
    lines = [f"{name}: {inert_json(value)}" for name, value in properties.items() if value]
    return "\n".join(["---", f"memhold: {MARKDOWN_VERSION}", *lines, "---", ""])


def _page(kind: str, title: str, sections: Mapping[str, list[str]]) -> str:
    """The page only repeats the title, which its memory's note keeps exactly, so control characters are replaced."""
    shown = printable(" ".join(title.split()))
    escaped = re.sub(r"[^\w ,./-]|_", lambda match: f"\\{match[0]}" if match[0].isascii() else match[0], shown)
    body = "".join(f"\n## {name}\n\n" + "\n".join(lines) + "\n" for name, lines in sections.items() if lines)
    return f"{_front_matter({'page': kind})}# {escaped}\n{body}"


def _link(path: str) -> str:
    """Its label is the file's name, which holds no markup."""
    return f"[[{path}|{path.rpartition('/')[2]}]]"


def _listed(notes: Mapping[int, _Note], ids: Iterable[int]) -> list[str]:
    newest_first = sorted((notes[memory_id] for memory_id in ids), key=lambda note: note.occurred_at, reverse=True)
    return [f"- {note.occurred_at[:10]} {_link(note.path)} {note.standing}".rstrip() for note in newest_first]


def _by_type(notes: Mapping[int, _Note], ids: list[int]) -> dict[str, list[str]]:
    kinds = sorted({notes[memory_id].content_type for memory_id in ids})
    return {
        kind.capitalize(): _listed(notes, (one for one in ids if notes[one].content_type == kind)) for kind in kinds
    }
