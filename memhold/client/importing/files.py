"""A file as the readers see it: decoded, with the user's options and its neighbours at hand."""

import io
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any, Literal

from memhold.client.importing import dates
from memhold.client.importing.converting.process import Converter
from memhold.client.importing.decoding import EXAMINED_BYTES, encoding_of
from memhold.client.importing.entries import Unreadable
from memhold.client.importing.json_file import JsonFile, bounded_lines, looks_like_json
from memhold.client.importing.limits import Limits
from memhold.client.importing.sources import Source

_WIDE = ("utf-16", "utf-32")
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")


@dataclass(frozen=True)
class Options:
    """What the user said about files that do not say it themselves."""

    format: str | None = None
    encoding: str | None = None
    date_order: dates.DateOrder | None = None
    split: Literal["line", "paragraph", "file"] | None = None
    # A memory's field, and the column or key that holds it.
    columns: Mapping[str, str] = field(default_factory=dict)
    # For items that name no type, and for every item.
    content_type: str | None = None
    tags: tuple[str, ...] = ()
    limits: Limits = field(default_factory=Limits)


class Neighbours:
    """All the files of an import, by name, and what their readers share."""

    def __init__(self, sources: Iterable[Source], limits: Limits) -> None:
        self.converter = Converter(limits)
        self.by_name = {source.name: source for source in sources}
        # What a reader has learnt from one file for the sake of others, such as an export's people.
        self.shared: dict[str, Any] = {}

    @cached_property
    def by_folder(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for name in self.by_name:
            folder, base_name = posixpath.split(name)
            folders.setdefault(folder or ".", []).append(base_name)
        return folders


class File:
    def __init__(self, source: Source, options: Options, neighbours: Neighbours) -> None:
        self.source = source
        self.options = options
        self.name = source.name
        self.folder, self.base_name = posixpath.split(self.name)
        self.stem, suffix = posixpath.splitext(self.base_name)
        self.suffix = suffix.lower()
        self.alone = len(neighbours.by_name) == 1
        self.shared = neighbours.shared
        self.converter = neighbours.converter
        self._neighbours = neighbours

    def neighbour(self, relative: str) -> Source | None:
        return self._neighbours.by_name.get(posixpath.normpath(posixpath.join(self.folder, relative)))

    def names_in(self, relative_folder: str) -> list[str]:
        return self._neighbours.by_folder.get(posixpath.normpath(posixpath.join(self.folder, relative_folder)), [])

    def beside(self, name: str) -> "File":
        """Another file of the import, by its whole name."""
        return File(self._neighbours.by_name[name], self.options, self._neighbours)

    @cached_property
    def start(self) -> bytes:
        return self.source.start(4096)

    @cached_property
    def binary(self) -> bool:
        """A stray control character does not make a text file binary."""
        controls = len(_CONTROLS.findall(self.start.rstrip(b"\0") or self.start))
        return controls > max(1, len(self.start) // 50) and not self.encoding.startswith(_WIDE)

    @cached_property
    def encoding(self) -> str:
        return self.options.encoding or encoding_of(self.source.start(min(self.source.size, EXAMINED_BYTES)))

    @cached_property
    def head(self) -> str:
        return "" if self.binary else self._read(1 << 16)

    @cached_property
    def json(self) -> JsonFile:
        """Holds no records if the file is not JSON."""
        note = self.suffix in (".md", ".markdown") and not self.head.lstrip().startswith(("{", "["))
        opener = self.open if looks_like_json(self.head) and not note else io.StringIO
        return JsonFile(self.name, opener, self.options.limits.record_characters)

    def open(self) -> IO[str]:
        """Every line ends in a line feed. A byte that cannot be decoded is a lone surrogate, which fails its item."""
        errors = "replace" if self.encoding.startswith(_WIDE) else "surrogateescape"
        return io.TextIOWrapper(self.source.open(), self.encoding, errors)

    def lines(self) -> Iterator[str]:
        with self.open() as stream:
            # Files joined end to end keep their byte-order marks, and old programs end theirs with Ctrl-Z.
            for line in bounded_lines(stream, self.options.limits.record_characters):
                yield line.lstrip("\ufeff").rstrip("\x1a\x00")

    def text(self) -> str:
        most = self.options.limits.document_characters
        text = self._read(min(most, self.source.size) + 1)
        if len(text) > most:
            raise Unreadable(f"is larger than {most >> 20} MB, too large for one document; split it")
        return text.rstrip("\x1a\x00")

    def _read(self, size: int) -> str:
        with self.open() as stream:
            return stream.read(size).lstrip("\ufeff")

    def time(self, *values: object) -> float | None:
        """The first of `values` that is set, as a time."""
        times = (dates.timestamp(value, self.options.date_order) for value in values)
        return next((time for time in times if time is not None), None)
