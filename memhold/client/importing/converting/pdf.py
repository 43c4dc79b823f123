"""A PDF's text as Markdown, through PDFium. Headings are its bookmarks, or else the lines set larger than the rest."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from memhold.client.importing.converting.result import Converted, Unconvertible, page_mark
from memhold.client.importing.entries import Unreadable
from memhold.client.importing.limits import Limits

_HEADING_SIZE = 1.15
_LONGEST_HEADING = 120
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
# PDFium's marks for a word that was hyphenated, and glyphs that stand for no character.
_NOT_TEXT = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


class _Line(NamedTuple):
    text: str
    size: float
    top: float


def convert(data: bytes, limits: Limits) -> Converted:
    try:
        document = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise Unconvertible("is a PDF that is locked with a password; save a copy without it first") from None
        raise
    with closing(document):
        converted = Converted("", document.get_metadata_value("Title").strip(), _properties(document))
        pages, characters = [], 0
        for page in document:
            with closing(page):
                pages.append(list(_lines(page)))
                pictures = page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])
                converted.left_out["images and other media"] += sum(1 for _ in pictures)
                converted.left_out["PDFs' links, comments and form fields"] += raw.FPDFPage_GetAnnotCount(page)
            if (characters := characters + sum(len(line.text) for line in pages[-1])) > limits.document_characters:
                raise Unreadable(f"holds more than {limits.document_characters >> 20} MB of text; split it")
        converted.left_out["files attached to PDFs"] += document.count_attachments()
        bookmarks = _bookmarks(document)
    if not characters:
        raise Unconvertible("is a PDF without any text, so it is probably scanned; run it through OCR first")
    if blank := [str(number) for number, lines in enumerate(pages, 1) if not lines]:
        listed = ", ".join(blank[:10]) + (", …" if len(blank) > 10 else "")
        converted.notices.append(f"pages without text, which may be scanned, were left out: {listed}")
    converted.markdown = "\n".join(_markdown(pages, bookmarks)).strip()
    converted.markdown = re.sub(r"\n{3,}", "\n\n", converted.markdown)
    return converted


def _properties(document: pdfium.PdfDocument) -> dict[str, object]:
    found: dict[str, object] = {
        name.lower(): document.get_metadata_value(name) for name in ("Author", "Subject", "Keywords")
    }
    if day := re.match(r"(?:D:)?(\d{4})(\d\d)(\d\d)", document.get_metadata_value("CreationDate")):
        found["date"] = "-".join(day.groups())
    return found | {"pages": len(document)}


def _lines(page: pdfium.PdfPage) -> Iterator[_Line]:
    with closing(page.get_textpage()) as text_page:
        at = 0
        for line in text_page.get_text_range(errors="replace").split("\r\n"):
            length = len(line.encode("utf-16-le")) // 2
            if text := _NOT_TEXT.sub("", line).translate(_LIGATURES).strip():
                # A large initial or a raised footnote mark does not give the line its size.
                places = (raw.FPDFText_GetCharIndexFromTextIndex(text_page, at + length * n // 4) for n in range(4))
                boxes = [text_page.get_charbox(index, loose=True) for index in places if index >= 0]
                heights = sorted((top - bottom, top) for _, bottom, _, top in boxes if top > bottom) or [(0, 0)]
                height, top = heights[(len(heights) - 1) // 2]
                yield _Line(text, round(height * 2) / 2, top)
            at += length + 2


def _bookmarks(document: pdfium.PdfDocument) -> dict[int, dict[str, int]]:
    """For each page's number, the levels of the titles that lead there."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for bookmark in document.get_toc():
        if (destination := bookmark.get_dest()) and (index := destination.get_index()) is not None:
            found[index + 1].setdefault(_words(bookmark.get_title()), bookmark.level + 2)
    return found


def _words(text: str) -> str:
    """A bookmark often lacks its heading's number."""
    return re.sub(r"^\d+", "", re.sub(r"[\W_]+", "", text)).casefold()


def _markdown(pages: list[list[_Line]], bookmarks: dict[int, dict[str, int]]) -> Iterator[str]:
    used: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            used[line.size] += len(line.text)
    usual = used.most_common(1)[0][0]
    larger = sorted((size for size in used if size >= usual * _HEADING_SIZE > 0), reverse=True)
    for number, lines in enumerate(pages, 1):
        yield from ("", page_mark(number), "") if lines else ()
        for block in _blocks(lines):
            text, size = " ".join(line.text for line in block), block[0].size
            levels = bookmarks.get(number, {})
            by_size = size in larger and len(text) <= _LONGEST_HEADING and re.search(r"[^\W\d]{2}", text)
            if _words(text) and (level := levels.pop(_words(text), None)):
                yield f"{'#' * min(level, 6)} {text}"
            elif by_size and (number == 1 or not bookmarks):
                yield f"{'#' * min(larger.index(size) + 1, 4)} {text}"
            else:
                for line in block:
                    level = levels.pop(_words(line.text), None) if _words(line.text) else None
                    escaped = f"\\{line.text}" if line.text.startswith("#") else line.text
                    yield f"\n{'#' * min(level, 6)} {line.text}\n" if level else escaped
            yield ""


def _blocks(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Runs of lines of one size, with no gap between them."""
    block: list[_Line] = []
    for line in lines:
        if block and (abs(line.size - block[-1].size) > 0.12 * line.size or block[-1].top - line.top > 1.7 * line.size):
            yield block
            block = []
        block.append(line)
    if block:
        yield block
