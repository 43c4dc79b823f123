"""context-mem's Markdown vault: a page for each piece of knowledge, session, entity and topic."""

import re
from collections.abc import Iterator

from memhold.client.importing import fields
from memhold.client.importing.entries import Entry, Item, Link, Skipped
from memhold.client.importing.files import File

NAME = "context-mem"

_PAGE = re.compile(r"\s*# (.+)\n\s*((?:- \*\*[\w ]+:\*\*.*\n)+)\s*## (Content|Observations|Backlinks)[ \t]*\n")
_PROPERTY = re.compile(r"- \*\*([\w ]+):\*\*(.*)")
_OBSERVATION = re.compile(r"^- \[([\w-]+)\] ", re.MULTILINE)
_MARKS = {"Access count", "Observations", "Updated"}


def recognises(file: File) -> bool:
    page = _PAGE.match(file.head)
    return _is_generated(file) or bool(page and _MARKS & {name for name, _ in _PROPERTY.findall(page[2])})


def _is_generated(file: File) -> bool:
    log = file.head.startswith("# Event Log\n") and file.base_name == "log.md" and file.neighbour("index.md")
    return bool(log) or file.head.startswith("# Context-Mem Vault")


def read(file: File) -> Iterator[Entry]:
    text = file.text()
    page = _PAGE.match(text)
    if page is None:
        yield Skipped(file.name, "an index of other notes")
        return
    title, body = page[1].strip(), text[page.end() :].strip()
    about = {name: value.strip() for name, value in _PROPERTY.findall(page[2])}
    if page[3] == "Content":
        tags = [] if about.get("Tags") == "none" else fields.names(about.get("Tags"))
        when = file.time(about.get("Created"))
        item = Item(file.name, body, title, about.get("Category", ""), tags=tags, occurred_at=when, source=NAME)
        item.metadata = fields.rest(about, "Tags", "Created", "Category")
        yield item
    elif page[3] == "Backlinks":
        yield from _entity(file, title, about, body)
    elif "Date" in about:
        parts = _OBSERVATION.split(body)[1:]
        for number, (kind, said) in enumerate(zip(parts[::2], parts[1::2], strict=True), 1):
            item = Item(f"{file.name}, observation {number}", said.strip(), content_type=kind, source=NAME)
            item.occurred_at, item.session = file.time(about["Date"]), title.removeprefix("Session ")
            yield item
    else:
        yield Skipped(file.name, "a topic page, which repeats the sessions' observations")


def _entity(file: File, title: str, about: dict[str, str], body: str) -> Iterator[Entry]:
    backlinks, _, metadata = body.partition("## Metadata")
    metadata = metadata.strip().removeprefix("```json").removesuffix("```").strip()
    kind, name = about.get("Type", "entity"), f"{NAME}:{file.folder}/{file.stem}"
    content = f"{title} ({kind})" + ("" if metadata in ("", "{}") else f"\n{metadata}")
    when = file.time(about.get("Created"))
    yield Item(
        file.name,
        content,
        title,
        tags=[kind],
        occurred_at=when,
        source=NAME,
        names=(name,),
        metadata=fields.rest(about, "Type", "Created"),
    )
    for other in re.findall(r"\[\[entities/([^\]\n]{1,300})\]\]", backlinks):
        yield Link(file.name, f"{NAME}:{file.folder}/{other}", name)
