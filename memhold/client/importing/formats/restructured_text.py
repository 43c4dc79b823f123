"""reStructuredText, kept as it is written. The fields at its top, or a PEP's header, are its properties."""

import re
from collections.abc import Iterator

from memhold.client.importing import former
from memhold.client.importing.entries import Entry
from memhold.client.importing.files import File
from memhold.client.importing.formats import plain_text
from memhold.client.importing.notes import note, outline

NAME = "rst"
SUFFIXES = (".rst", ".rest")

_HEADER = re.compile(r"(?:[A-Z][\w-]{0,40}:(?: .*)?\n(?:[ \t]+\S.*\n)*+){3,}+")
_HEADER_FIELD = re.compile(r"^([\w-]+):(.*(?:\n[ \t]+\S.*)*+)", re.MULTILINE)
_FIELD = re.compile(r"^:([\w -]{1,40}):[ \t](.*(?:\n[ \t]+\S.*)*+)", re.MULTILINE)


def recognises(file: File) -> bool:
    return file.suffix in SUFFIXES and file.options.split not in ("line", "paragraph")


def read(file: File) -> Iterator[Entry]:
    text = file.text()
    header = _HEADER.match(text)
    found = _HEADER_FIELD.findall(header[0]) if header else _FIELD.findall(outline.opening(text))
    stated = {name: " ".join(value.split()) for name, value in found}
    title = stated.pop("Title", None)
    if "Type" in stated:  # A PEP's track, not a type of memory.
        stated["Document type"] = stated.pop("Type")
    entries = note.entries(file, note.Note(NAME, text, stated=stated, page_name=title))
    yield from former.in_place_of(entries, plain_text.read(file)) if file.alone else entries
