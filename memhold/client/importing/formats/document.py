"""PDF, Word and HTML: a memory for each document, or linked parts for a long one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memhold.client.importing.converting.process import Kind
from memhold.client.importing.converting.result import Converted, Unconvertible
from memhold.client.importing.entries import Entry, Item, LeftOut, Notice, Skipped, Unreadable
from memhold.client.importing.files import File
from memhold.client.importing.notes import note, notion, outline

_OLE = b"\xd0\xcf\x11\xe0"
# What programs put in place of a title.
_NO_TITLE = re.compile(r"(?i)untitled.*|document\d*|word document|microsoft word - .*|.*\.[a-z]{3,4}|about:blank")
# A first heading that names only its own section.
_SECTION = re.compile(r"(?i)(table of )?contents|abstract|introduction|overview|summary|(chapter )?\d+\.? .*")


@dataclass(frozen=True)
class Document:
    NAME: Kind
    SUFFIXES: tuple[str, ...]

    def recognises(self, file: File) -> bool:
        named = file.suffix in self.SUFFIXES
        if self.NAME == "pdf":
            return file.start.startswith(b"%PDF-") or (named and b"%PDF-" in file.start)
        if self.NAME == "word":
            # Any other zip has been unpacked by now.
            return file.start.startswith(b"PK\x03\x04") or (named and file.start.startswith(_OLE))
        is_page = re.match(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)", file.head[:500], re.IGNORECASE)
        return not file.binary and (named or (file.alone and not file.suffix and is_page is not None))

    def read(self, file: File) -> Iterator[Entry]:
        if file.base_name == "chat.html" and any(name.startswith("conversations") for name in file.names_in(".")):
            yield Skipped(file.name, "a chat export's own view of its conversations")
            return
        try:
            converted = self._convert(file)
        except Unconvertible as error:
            if file.alone:
                raise
            yield Skipped(file.name, f"a document that {error.message}")
            return
        yield from (LeftOut(what, count) for what, count in converted.left_out.items() if count)
        yield from (Notice(file.name, message) for message in converted.notices)
        found = note.Note(self.NAME, converted.markdown, stated=converted.stated)
        found.page_name = _title(converted, self.NAME)
        found.about_file = {name: value for name, value in converted.properties.items() if value}
        if found.page_name and not _NO_TITLE.fullmatch(converted.title) and converted.title not in found.page_name:
            found.about_file["document_title"] = converted.title
        found.page_name = found.page_name or (notion.name_and_id(file.stem) or [file.stem])[0]
        for entry in note.entries(file, found):
            if isinstance(entry, Item):
                entry.is_document = True
                entry.metadata["file"] = file.base_name
            yield entry

    def _convert(self, file: File) -> Converted:
        if self.NAME == "html":
            return file.converter.convert("html", file.text().encode(errors="replace").decode())
        if file.start.startswith(_OLE):
            raise Unconvertible("is locked with a password, or in Word's old format; save a copy as plain .docx first")
        most = file.options.limits.document_bytes
        if file.source.size > most:
            raise Unreadable(f"is larger than {most >> 20} MB; split it")
        return file.converter.convert(self.NAME, file.source.start(file.source.size))


def _title(converted: Converted, kind: Kind) -> str | None:
    """The first heading beats the title in the file's properties, unless it is a PDF's, which is only a guess."""
    stated = "" if _NO_TITLE.fullmatch(converted.title) else converted.title
    opening = converted.markdown[:1000]
    heading = next((one for one in outline.headings(opening) if one.level == 1), None)
    if heading is None or _SECTION.fullmatch(heading.text) or (stated and kind == "pdf"):
        return stated or None
    return heading.text


PDF = Document("pdf", (".pdf",))
WORD = Document("word", (".docx", ".doc"))
HTML = Document("html", (".html", ".htm", ".xhtml"))
