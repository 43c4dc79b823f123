"""Makes a memory of a note, whichever format it came in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from memhold.client.importing import fields
from memhold.client.importing.dates import AmbiguousDate
from memhold.client.importing.entries import DELETED, EMPTY, Entry, Former, Item, Notice, Skipped, Unreadable
from memhold.client.importing.files import File
from memhold.client.importing.notes import decision_records, links, logseq, notion, outline
from memhold.client.importing.notes.properties import Properties

_DATES = ("occurred_at", "date", "created", "created_at", "date_created", "creation_date", "created_time", "created_on")
# Properties that say nothing worth finding. They are only metadata.
_BOOKKEEPING = re.compile(
    r"cssclass(es)?|publish|layout|modified|updated(_at)?|date_modified|u?u?id|slug|weight|sidebar_\w+|nav_order|"
    + "|".join((*_DATES, "expires", "expires_at"))
)
_TAG = re.compile(r"(?<!\S)#(?:([^\W\d][\w/-]*)|\[\[([^\[\]\n]{1,64})\]\])")
_COLOUR = re.compile(r"[0-9a-fA-F]{6}|(.)\1\1")
_DAY = re.compile(r"(?<!\d)(\d{4})([_.-])(\d\d)\2(\d\d)(?!\d)")
_WRITTEN_DAY = re.compile(r"@?(?:\w+day,? )?(?:[A-Z][a-z]{2,8} \d\d?(?:st|nd|rd|th)?,?|\d\d? [A-Z][a-z]{2,8}) \d{4}")


@dataclass
class Note:
    """`properties` stood apart from the body, as front matter does. `stated` are those that the body also shows."""

    source: str
    body: str
    properties: dict[str, Any] = field(default_factory=dict)
    stated: dict[str, Any] = field(default_factory=dict)
    # What the file's format records, such as its author and the day it was made. The text's own date comes first.
    about_file: dict[str, Any] = field(default_factory=dict)
    # For a tool in which a page's name is its title, whatever heading it starts with.
    page_name: str | None = None
    # Whether `#word` and `[[Name]]` are a tag and a link.
    is_wiki: bool = False
    former: Former | None = None


def entries(file: File, note: Note) -> Iterator[Entry]:
    properties, stated = Properties(note.properties), Properties(note.stated)
    if str(properties.values.get("deleted")).lower() == "true" or properties.values.get("status") == "deleted":
        yield Skipped(file.name, DELETED)
        return
    record = decision_records.read(file, stated.values | properties.values, note.body)
    if record and record.is_template:
        yield Skipped(file.name, "a template for decision records")
        return
    name, notion_id = notion.name_and_id(file.stem) or (file.stem if file.suffix else "", "")
    heading = outline.title(note.body)
    title = properties.take("title", "name") or note.page_name or (heading.text if heading else "") or name
    prose = links.without_code(note.body) if note.is_wiki else ""
    item = Item(file.name, note.body.strip(), title, former=[note.former] if note.former else [])
    _take_fields(item, note, properties, stated)
    item.tags += [word or words for word, words in _TAG.findall(prose) if not _COLOUR.fullmatch(word)]
    about_file = dict(note.about_file)
    notices = list(_take_dates(file, item, note, (properties, stated), about_file.pop("date", ""), record))
    aliases = properties.take_list("aliases", "alias")
    permalink = properties.take("permalink")
    item.names = links.names(file, [name, title, permalink, *aliases, *logseq.journal_names(file)])
    found = [*links.in_body(file, note.body, prose), *links.in_properties(file, properties.values)]
    item.metadata = about_file | stated.as_metadata() | properties.as_metadata()
    item.metadata |= {"aliases": aliases, "permalink": permalink, "notion_id": notion_id}
    if record:
        found = _as_decision(item, record, found)
    else:
        # Metadata is not searched, and many notes say more in their properties than below them.
        worth_finding = {key: value for key, value in properties.values.items() if not _BOOKKEEPING.fullmatch(key)}
        item.content = f"{item.content}\n\n{fields.as_lines(worth_finding)}".strip()
    rest = item.content.removeprefix(note.body[: heading.end].strip()) if heading else item.content
    only_named = not heading or heading.text.casefold() in (name.casefold(), "untitled")
    if only_named and not rest.strip("-*# \t\n"):
        yield Skipped(file.name, EMPTY)
        return
    yield from notices
    yield item
    yield from links.as_entries(file, found)


def _take_fields(item: Item, note: Note, properties: Properties, stated: Properties) -> None:
    item.content_type = (properties.take("content_type", "type") or stated.take("type")).strip("[]")
    item.session, item.key = properties.take("session"), properties.take("key")
    item.pinned = properties.take("pinned").lower() in ("true", "yes")
    item.archived = properties.take("archived").lower() in ("true", "yes")
    author = properties.take("author") or stated.take("author", "created_by") or note.about_file.get("author", "")
    item.source = fields.origin(properties.take("source") or note.source, author)
    item.tags = [tag.strip("[]") for tag in properties.take_list("tags", "tag") + stated.take_list("tags", "tag")]


def _take_dates(
    file: File,
    item: Item,
    note: Note,
    found: tuple[Properties, Properties],
    made: str,
    record: decision_records.Record | None,
) -> Iterator[Notice]:
    """The first date that can be read: of the properties, a line under the title, a name, or the file itself."""
    properties, stated = found
    problems = []

    def read(written: str, *, must_be_clear: bool = False) -> float | None:
        try:
            return None if fields.is_placeholder(written) else file.time(written.strip("[]*_ "))
        except Unreadable as error:  # Often a template's {{date}}: no reason to leave the note behind.
            if must_be_clear and isinstance(error, AmbiguousDate):
                raise
            problems.append(error.message)
            return None

    def take(among: Properties, *names: str) -> float | None:
        name = among.first(*names)
        moment = read(among.values[name], must_be_clear=among is properties) if name else None
        if name and moment is not None:
            del among.values[name]
        return moment

    def in_text() -> Iterator[str]:
        labelled = outline.labelled(outline.opening(note.body)[:1000])
        if name := next((name for name in _DATES if name in labelled), None):
            yield labelled[name]
            yield from ("-".join(day.group(1, 3, 4)) for day in _DAY.finditer(labelled[name]))
        if record:
            yield record.date
        for text in (file.stem, item.title):
            if day := _DAY.match(text) or (_DAY.search(text) if len(_DAY.findall(text)) == 1 else None):
                yield "-".join(day.group(1, 3, 4))
        if _WRITTEN_DAY.fullmatch(item.title):
            yield item.title
        yield made

    item.occurred_at = (
        take(properties, *_DATES) or take(stated, *_DATES) or next(filter(None, map(read, in_text())), None)
    )
    if item.occurred_at is None and problems:
        yield Notice(file.name, f"imported without its date: {problems[0]}")
    problems.clear()
    item.expires_at = take(properties, "expires_at", "expires")
    yield from (Notice(file.name, f"imported without its expiry: {problem}") for problem in problems)


def _as_decision(item: Item, record: decision_records.Record, found: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Sets what a decision record says of itself, and returns its links."""
    item.content_type = "decision"
    written = next((item.metadata.pop(name) for name in list(item.metadata) if name.lower() == "status"), "")
    item.metadata |= {"status": record.status or written, "decision": record.decision}
    if record.status and str(written).lower() != record.status:
        item.metadata["status_as_written"] = written
    item.archived |= record.status in decision_records.WITHDRAWN
    item.superseded = record.status == decision_records.SUPERSEDED and not record.superseded_by
    kinds = {"superseded_by": record.superseded_by, "supersedes": record.supersedes, "amends": record.amends}
    stated = [(relation, links.FILE + name) for relation, names in kinds.items() for name in names]
    named = {target for _, target in stated}
    # The status alone says what is superseded: a proposal's `supersedes:` is only a link.
    return stated + [("related" if kind in kinds else kind, target) for kind, target in found if target not in named]
