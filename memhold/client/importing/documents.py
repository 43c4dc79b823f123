"""A folder's files as documents, for a caller that mirrors them rather than imports them.

with DocumentReader(root, paths) as reader:
    document = reader.read("docs/adr/0002-sessions.md")
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from memhold.client.importing import fitting, parts
from memhold.client.importing.entries import EMPTY, Failed, Item, LeftOut, Link, Notice, Skipped, Unreadable
from memhold.client.importing.files import File, Neighbours, Options
from memhold.client.importing.formats import document, markdown, plain_text, restructured_text
from memhold.client.importing.notes.links import FILE
from memhold.client.importing.reading import Format, encoding_notice
from memhold.client.importing.sources import on_disk

TEXT_SUFFIXES = (*markdown.SUFFIXES, *restructured_text.SUFFIXES)
# These need libraries that a light client lacks, and far more time.
CONVERTED_SUFFIXES = (*document.PDF.SUFFIXES, *document.WORD.SUFFIXES, *document.HTML.SUFFIXES)

_FORMATS: tuple[Format, ...] = (document.PDF, document.WORD, document.HTML, restructured_text, markdown)


@dataclass(frozen=True)
class DocumentPart:
    """One memory's worth, within the server's limits. In a document of several, `metadata` has `part` and `section`."""

    title: str
    content: str
    metadata: dict[str, Any]


@dataclass
class Document:
    """`occurred_at` is the date that it states, in epoch seconds. `supersedes` and the like hold paths.

    `retired` says that it should leave search: it is superseded, rejected, deprecated or marked as archived. A record
    that another `supersedes` should too, even if it does not say so itself.
    """

    path: str
    title: str
    parts: list[DocumentPart]
    content_type: str = "note"
    occurred_at: float | None = None
    tags: list[str] = field(default_factory=list)
    key: str = ""
    status: str = ""
    retired: bool = False
    superseded_by: list[str] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


class DocumentReader:
    """`paths` are all the files that may be read or referred to, from `root`, with forward slashes.

    Nothing is opened until it is read. Leaving the `with` block ends the process that converts PDF, Word and HTML.
    """

    def __init__(self, root: Path, paths: Iterable[str], options: Options | None = None) -> None:
        self._options = options or Options(split="file")
        inside = root.resolve()
        # A link in a folder from elsewhere could point at any file of the user's.
        found = ((path, (root / path).resolve()) for path in paths)
        sources = (on_disk(real, path) for path, real in found if real.is_relative_to(inside) and real.is_file())
        self._neighbours = Neighbours(sources, self._options.limits)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._neighbours.converter.close()

    def read(self, path: str) -> Document | Skipped | Failed:
        """Skipped is for what holds no document, such as a template or an empty file."""
        if path not in self._neighbours.by_name:
            return Skipped(path, "not a file inside the folder")
        file = File(self._neighbours.by_name[path], self._options, self._neighbours)
        try:
            return self._read(file)
        except Unreadable as error:
            return Failed(path, error.message)
        except UnicodeError as error:
            return Failed(path, f"cannot be decoded ({error})")

    def _read(self, file: File) -> Document | Skipped | Failed:
        format = next((one for one in _FORMATS if one.recognises(file)), plain_text)
        if format not in (document.PDF, document.WORD) and file.binary:
            return Skipped(file.name, "not a text file")
        entries = [*encoding_notice(file)]
        for entry in format.read(file):
            entries += fitting.fit_whole(entry, self._options) if isinstance(entry, Item) else [entry]
        item = next((entry for entry in entries if isinstance(entry, Item)), None)
        if item is None:
            return next((one for one in entries if isinstance(one, Skipped | Failed)), Skipped(file.name, EMPTY))
        pieces = [one for one in parts.of_item(item) if isinstance(one, Item)] if fitting.needs_parts(item) else [item]
        found = Document(
            file.name,
            item.title or file.base_name,
            [DocumentPart(one.title or file.base_name, one.content, one.metadata) for one in pieces],
            item.content_type or "note",
            item.occurred_at,
            item.tags,
            item.key,
            str(item.metadata.get("status", "")),
            item.archived or item.superseded,
        )
        for entry in entries:
            if isinstance(entry, Link) and entry.source.startswith(FILE) and entry.target.startswith(FILE):
                _note_link(found, entry.source.removeprefix(FILE), entry.relation, entry.target.removeprefix(FILE))
            elif isinstance(entry, Notice | LeftOut):
                found.notices.append(entry.message if isinstance(entry, Notice) else f"left out: {entry.what}")
        return found


def _note_link(found: Document, source: str, relation: str, target: str) -> None:
    if relation != "supersedes":
        found.links.append(target)
    elif source == found.path:
        found.supersedes.append(target)
    else:
        found.superseded_by.append(source)
        found.retired = True
