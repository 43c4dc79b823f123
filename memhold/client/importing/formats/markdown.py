"""Markdown notes, a memory each: Obsidian, Logseq, Notion, basic-memory, Claude Code's memory folder, rule files."""

import re
from collections.abc import Iterator

from memhold.client.importing import former
from memhold.client.importing.entries import Entry, LeftOut, Skipped
from memhold.client.importing.files import File
from memhold.client.importing.formats import memhold_note
from memhold.client.importing.notes import front_matter, links, logseq, note, notion

NAME = "markdown"
SUFFIXES = (".md", ".markdown", ".mdx", ".mdc")


def recognises(file: File) -> bool:
    if file.suffix in SUFFIXES:
        return True
    return file.alone and file.suffix != ".txt" and bool(re.match(r"\s*(---[ \t]*\n\w+:|# \S)", file.head))


def read(file: File) -> Iterator[Entry]:
    properties, body = front_matter.split(file.text())
    if properties.get("memhold") and isinstance(properties["memhold"], str):
        yield from memhold_note.read(file, properties, body)
        return
    if _is_index(file, body) or logseq.is_old_copy(file):
        yield Skipped(file.name, "Logseq's old copy of a page" if logseq.is_old_copy(file) else memhold_note.INDEX)
        return
    as_before = former.note(file, properties, body)
    if properties:
        outer = properties
        properties, body = front_matter.with_doubles(outer, body)
        if overruled := sum(name != "tags" and value != properties[name] for name, value in outer.items()):
            yield LeftOut("properties that a second block of front matter overrules", overruled)
    page_name = logseq.page_name(file, body)
    page_properties, body = logseq.split(body)
    body, taken_out = logseq.without_block_state(body)
    if taken_out:
        yield LeftOut("Logseq's block ids and folding marks", taken_out)
    stated = notion.properties(body) if notion.name_and_id(file.stem) else {}
    properties = page_properties | properties
    found = note.Note(NAME, body, properties, stated, page_name=page_name, is_wiki=True, former=as_before)
    yield from note.entries(file, found)


def _is_index(file: File, body: str) -> bool:
    """Claude Code's MEMORY.md, unless it holds facts of its own."""
    lines = (line for line in body.split("\n") if line.strip() and not line.startswith("#"))
    return file.base_name == "MEMORY.md" and not file.alone and all(any(links.file_targets(line)) for line in lines)
