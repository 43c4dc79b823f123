"""A Word document as Markdown, through mammoth's HTML."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import count
from xml.etree import ElementTree

import mammoth

from memhold.client.importing.converting import html
from memhold.client.importing.converting.result import Converted, Unconvertible, page_mark
from memhold.client.importing.entries import Unreadable
from memhold.client.importing.limits import Limits

_STYLES = "p[style-name='Title'] => h1:fresh\np.Title => h1:fresh\ncomment-reference => sup"
_PROPERTIES = {"title": "title", "creator": "author", "created": "date", "subject": "subject", "keywords": "keywords"}
# Word notes where it last began a page. Other programs write only the breaks that the author made.
_RENDERED_BREAK = re.compile(rb"<w:lastRenderedPageBreak ?/>")
_MADE_BREAK = re.compile(rb'<w:br w:type="page" ?/>')
_EQUATION = re.compile(rb"<m:oMath[ >](?:(?!</?m:oMath[ >]).)*+</m:oMath>", re.DOTALL)
_AROUND_EQUATIONS = re.compile(rb"</?m:oMathPara>")
_NEW_PAGE = "\ufdd0"  # Unicode keeps this one out of all text.
_LONGEST_PAGE = 8000


def convert(data: bytes, limits: Limits) -> Converted:
    converted = Converted("")
    marked = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as original, zipfile.ZipFile(marked, "w") as copy:
        members = [member for member in original.infolist() if member.filename.endswith((".xml", ".rels"))]
        if sum(member.file_size for member in members) > limits.document_bytes:
            raise Unreadable(f"unpacks to more than {limits.document_bytes >> 20} MB of text; split it")
        for member in members:
            name, xml = member.filename, original.read(member)
            if name == "docProps/core.xml":
                found = {element.tag.rpartition("}")[2]: element.text for element in ElementTree.fromstring(xml)}
                converted.properties = {
                    ours: found[theirs] for theirs, ours in _PROPERTIES.items() if found.get(theirs)
                }
                if found.get("creator") == "python-docx":  # It leaves its template's author and date.
                    del converted.properties["author"]
                    converted.properties.pop("date", None)
            elif re.fullmatch(r"word/document\d*\.xml", name):
                html.check_tags(xml.count(b"<"), limits)
                xml, equations = _EQUATION.subn(_as_text, _AROUND_EQUATIONS.sub(b"", xml))
                converted.left_out["the layout of equations"] += equations
                breaks = _RENDERED_BREAK if _RENDERED_BREAK.search(xml) else _MADE_BREAK
                xml = breaks.sub(f"<w:t>{_NEW_PAGE}</w:t>".encode(), xml)
            elif re.fullmatch(r"word/(header|footer)\d*\.xml", name):
                converted.left_out["page headers and footers"] += b"</w:t>" in xml
            copy.writestr(name, xml)
    no_pictures = mammoth.images.img_element(lambda image: {})
    page = mammoth.convert_to_html(marked, style_map=_STYLES, convert_image=no_pictures).value
    converted.markdown = _with_pages(html.as_markdown(html.parse(page), converted.left_out))
    converted.title = converted.properties.pop("title", "")
    if not converted.markdown and converted.left_out["images and other media"]:
        raise Unconvertible("holds only images, so it is probably scanned; run it through OCR first")
    return converted


def _as_text(equation: re.Match[bytes]) -> bytes:
    """mammoth passes over equations, so each becomes a run of its symbols."""
    symbols = re.findall(rb"<m:t(?: [^<>]*)?>([^<]*)", equation[0])
    return b"<w:r><w:t>" + b" ".join(symbols) + b"</w:t></w:r>"


def _with_pages(text: str) -> str:
    """Without numbers if pages are missing between the breaks, since the numbers would then be wrong."""
    pages = text.split(_NEW_PAGE)
    if len(pages) == 1 or max(map(len, pages)) > _LONGEST_PAGE:
        return "".join(pages).strip()
    return re.sub(r"\n{3,}", "\n\n", "\n".join([page_mark(1), "", *_numbered(text.split("\n"), count(2))])).strip()


def _numbered(lines: list[str], numbers: Iterator[int]) -> Iterator[str]:
    for line in lines:
        if _NEW_PAGE not in line:
            yield line
        elif line.startswith("|"):  # Each cell of the row notes the same break.
            yield line.replace(_NEW_PAGE, f"{page_mark(next(numbers))} ", 1).replace(_NEW_PAGE, "")
        else:
            before, *pages = line.split(_NEW_PAGE)
            if not re.search(r"[^\W\d]", before):  # Only a heading's or a list's marks.
                yield from ("", page_mark(next(numbers)), "")
                before += pages.pop(0)
            yield before + "".join(f" {page_mark(next(numbers))} {page.lstrip()}" for page in pages)
