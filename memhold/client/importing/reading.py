"""Tells each file's format by its content, and reads it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Protocol

from memhold import __version__
from memhold.client.importing.entries import Entry, Failed, Item, Notice, Skipped, Unreadable
from memhold.client.importing.files import File, Neighbours, Options
from memhold.client.importing.fitting import fit
from memhold.client.importing.formats import (
    chatgpt,
    claude_ai,
    claude_code,
    context_mem,
    csv_table,
    document,
    json_records,
    markdown,
    mcp_memory_service,
    mem0,
    memhold_export,
    mind_mem,
    mnemon,
    omf,
    plain_text,
    reference_server,
    restructured_text,
    slack,
)
from memhold.client.importing.sources import Source


class Format(Protocol):
    @property
    def NAME(self) -> str: ...

    def recognises(self, file: File) -> bool: ...

    def read(self, file: File) -> Iterator[Entry]: ...


# The first that recognises a file reads it, so the general ones come last.
_OF_TOOLS: tuple[Format, ...] = (
    memhold_export,
    omf,
    mcp_memory_service,
    mem0,
    reference_server,
    chatgpt,
    claude_code,
    claude_ai,
    mind_mem,
    context_mem,
    slack,
)
_GENERAL: tuple[Format, ...] = (document.HTML, restructured_text, json_records, csv_table, markdown, plain_text)
_BINARY: tuple[Format, ...] = (mnemon, document.PDF, document.WORD)
FORMATS = {format.NAME: format for format in (*_BINARY, *_OF_TOOLS, *_GENERAL)}

# In a folder, other files are code, settings or attachments.
_SUFFIXES = {
    *("", ".json", ".jsonl", ".ndjson", ".omf", ".csv", ".tsv", ".txt", ".text"),
    *(*markdown.SUFFIXES, *restructured_text.SUFFIXES, *document.HTML.SUFFIXES),
}
# What comes with a chat export, and can have a `content` field without being a memory.
_ACCOUNT_FILES = {"user", "users", "user_settings", "message_feedback", "model_comparisons", "shared_conversations"}


class Reading:
    """The entries of some sources, in an order that is the same every time."""

    def __init__(self, found: Sequence[Source | Skipped | Failed], options: Options) -> None:
        self._found = found
        self._options = options
        self._neighbours = Neighbours((source for source in found if isinstance(source, Source)), options.limits)
        self._sources = self._neighbours.by_name
        self._current: Source | None = None
        self._bytes_done = 0
        self._items_by_format: Counter[str] = Counter()
        self.bytes_total = sum(source.size for source in self._sources.values())

    @property
    def bytes_read(self) -> int:
        return self._bytes_done + (self._current.position if self._current else 0)

    @property
    def stamp(self) -> object:
        """Equal only if reading again would give the same items."""
        return __version__, self._options, [(one.name, one.size, one.stamp) for one in self._sources.values()]

    @property
    def formats(self) -> list[str]:
        """Those met so far: the ones that gave items, most first, or else all."""
        counted = self._items_by_format.most_common()
        return [name for name, items in counted if items] or [name for name, _ in counted]

    def __iter__(self) -> Iterator[Entry]:
        with closing(self._neighbours.converter):
            yield from self._entries()

    def _entries(self) -> Iterator[Entry]:
        for source in self._found:
            if not isinstance(source, Source):
                yield source
                continue
            self._current = source
            try:
                yield from self._read(File(source, self._options, self._neighbours))
            except Unreadable as error:
                yield Failed(source.name, error.message)
            except UnicodeError as error:
                yield Failed(source.name, f"cannot be decoded ({error}); name its encoding with --encoding")
            self._bytes_done += source.size
            self._current = None

    def _read(self, file: File) -> Iterator[Entry]:
        format = self._format(file)
        if isinstance(format, str):
            yield Skipped(file.name, format)
            return
        self._items_by_format[format.NAME] += 0
        yield from encoding_notice(file)
        for entry in format.read(file):
            if isinstance(entry, Item):
                self._items_by_format[format.NAME] += 1
                yield from fit(entry, self._options)
            else:
                yield entry

    def _format(self, file: File) -> Format | str:
        """The file's reader, or why it has none."""
        if format := next((one for one in _BINARY if one.recognises(file)), None):
            return format
        if file.start[257:263] in (b"ustar\0", b"ustar "):
            return "a tar archive; unpack it first"
        if not file.alone and file.suffix not in _SUFFIXES:
            return f"not a kind of file that holds memories ({file.suffix})"
        if file.binary:
            return "not a text file"
        if not file.head.strip() and not any(line.strip() for line in file.lines()):
            return "an empty file"
        if self._options.format and (file.alone or not document.HTML.recognises(file)):
            return FORMATS[self._options.format]
        format = next((one for one in (*_OF_TOOLS, *_GENERAL) if one.recognises(file)), None)
        if format is json_records and not file.alone:
            if file.stem in _ACCOUNT_FILES:
                return "account data of a chat export"
            if not json_records.holds_text(file) and not file.json.error:
                return "JSON without a field that is known to hold the text (name one with --column)"
        return format or "not in a known format"


def encoding_notice(file: File) -> Iterator[Entry]:
    if not any(format.recognises(file) for format in _BINARY) and not file.encoding.startswith("utf-8"):
        yield Notice(file.name, f"read as {file.encoding}, not UTF-8; if that is wrong, use --encoding")
