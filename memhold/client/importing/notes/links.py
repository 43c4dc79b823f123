"""The links from a note to other notes, and the names that they may call a note by."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from memhold.client.importing.entries import Link
from memhold.client.importing.files import File

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

FILE = "file:"

_CODE = re.compile(r"^(```|~~~).*?(?:^\1|\Z)|`[^`\n]{1,500}`", re.DOTALL | re.MULTILINE)
_WIKI_LINK = re.compile(r"(?:^[ \t]*[-*] ([A-Za-z][\w-]{0,39}) )?\[\[([^\[\]|#\n]{1,300})[^\[\]\n]{0,300}\]\]", re.M)
_ATTACHMENT = re.compile(r"\.(png|jpe?g|gif|svg|webp|pdf|mp[34]|m4a|wav|webm|canvas)$", re.IGNORECASE)
_TO_A_NOTE = re.compile(r"\.(?:md|mdx|markdown|rst|html?)\b")
# The parser needs far more memory than its text, so it gets a long note in pieces that end at a line's end.
_PIECE = re.compile(r"(?s:.{1,20000})[^\n]{0,2000}")


def without_code(body: str) -> str:
    return _CODE.sub("", body)


def names(file: File, called: Iterable[str]) -> tuple[str, ...]:
    """Its path comes first, then its file name with more and more of its folders, then what else it is called."""
    folders = posixpath.splitext(file.name)[0].split("/")
    tails = ["/".join(folders[start:]) for start in reversed(range(len(folders)))]
    return (FILE + file.name, *(_name(name) for name in (*tails, *called) if name))


def file_targets(markdown: str) -> Iterator[str]:
    """The relative paths of documents that Markdown links lead to."""
    for piece in _PIECE.findall(markdown):
        if _TO_A_NOTE.search(piece) and ("](" in piece or "]:" in piece):
            for block in _parser().parse(piece):
                for token in block.children or ():
                    path = unquote(str(token.attrs.get("href", "")).partition("#")[0])
                    if ":" not in path and _TO_A_NOTE.fullmatch(posixpath.splitext(path)[1]):
                        yield path


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Outliners indent their lines, which would otherwise be code.
    return MarkdownIt("commonmark", {"html": False}).disable("code")


def in_body(file: File, body: str, prose: str) -> Iterator[tuple[str, str]]:
    """Each link's relation and target."""
    for relation, written in _WIKI_LINK.findall(prose):
        if not _ATTACHMENT.search(written):
            yield relation.lower() or "related", _target(file, written)
    for path in file_targets(body):
        if beside := file.neighbour(path):
            yield "related", FILE + beside.name
        elif path.endswith(".md"):
            yield "related", _target(file, path)


def in_properties(file: File, properties: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in properties.items():
        for entry in value if isinstance(value, list) else [value]:
            # YAML reads an unquoted [[Target]] as a list in a list.
            written = f"[[{entry[0]}]]" if isinstance(entry, list) and len(entry) == 1 else str(entry)
            for _, target in _WIKI_LINK.findall(written):
                yield name.removeprefix("link_").lower(), _target(file, target)


def as_entries(file: File, found: Iterable[tuple[str, str]]) -> Iterator[Link]:
    for relation, target in dict.fromkeys(found):
        if relation == "superseded_by":
            yield Link(file.name, target, FILE + file.name, "supersedes")
        elif target != FILE + file.name:
            yield Link(file.name, FILE + file.name, target, relation)


def _target(file: File, written: str) -> str:
    """A note beside this one comes before one of the same name elsewhere."""
    written = written.strip().removesuffix("\\").removesuffix(".md")
    beside = file.neighbour(f"{written}.md")
    return FILE + beside.name if beside else _name(written)


def _name(written: str) -> str:
    return "note:" + re.sub(r"[\s_-]+", "-", unicodedata.normalize("NFC", written).strip().casefold())
