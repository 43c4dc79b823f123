"""What is particular to Notion's exports: ids in file names, properties under the heading, and databases' tables."""

import posixpath
import re

from memhold.client.importing.files import File
from memhold.client.importing.notes import outline

_WITH_ID = re.compile(r"(?:(.*) )?([0-9a-f]{32})(?:_all)?")
_PROPERTY = re.compile(r"([^\s:#>*!|\[<-][^:]{0,59}): (.*)")
# Notion cuts a title to about this length for a file's name.
_NAME_LENGTH = 30


def name_and_id(stem: str) -> tuple[str, str] | None:
    match = _WITH_ID.fullmatch(stem)
    return (match[1], match[2]) if match and match[1] else None


def properties(body: str) -> dict[str, str]:
    """The first paragraph under the heading, if it starts with a `Name: value` line. A value may run on."""
    heading = outline.title(body)
    found: dict[str, str] = {}
    name = None
    for line in body[heading.end :].lstrip("\n").partition("\n\n")[0].split("\n") if heading else ():
        if match := _PROPERTY.fullmatch(line):
            name = match[1]
            found[name] = match[2].strip()
        elif name and len(found[name]) < 4000:
            found[name] = f"{found[name]}\n{line}".strip()
        else:
            break
    return found


def has_fuller_table(file: File) -> bool:
    """A database comes as the view that was open, and again with all its rows."""
    return bool(name_and_id(file.stem) and file.neighbour(f"{file.stem}_all.csv"))


def page_keys(file: File) -> set[str]:
    """For a database's table, the `title_key` of each row that the export also holds as a page."""
    named = name_and_id(file.stem)
    folders = (named[0], " ".join(named), f"{named[0]} {named[1][:4]}-{named[1][-4:]}") if named else ()
    pages = (posixpath.splitext(name) for folder in folders for name in file.names_in(folder))
    return {title_key(page[0]) for stem, suffix in pages if suffix in (".md", ".html") and (page := name_and_id(stem))}


def title_key(title: str) -> str:
    """What a title and its file's name have in common."""
    return re.sub(r"[\W_]+", "", title).casefold()[:_NAME_LENGTH]
