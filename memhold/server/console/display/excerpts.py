"""The two lines that stand for a memory in a list."""

from collections.abc import Collection
from typing import NamedTuple

from markupsafe import Markup

from memhold.schemas.memories import MemoryHeading, MemorySummary
from memhold.server.console.display.highlight import highlighted
from memhold.server.console.display.markdown import plain


class Excerpt(NamedTuple):
    title: Markup
    text: Markup


def excerpt(entry: MemoryHeading, terms: Collection[str] = ()) -> Excerpt:
    """A memory without a title goes by its first line, which is then not said twice."""
    title, text = entry.title, entry.snippet if isinstance(entry, MemorySummary) else ""
    if untitled(title, text):
        title, _, text = text.strip().partition("\n")
    return Excerpt(highlighted(plain(title) or title, terms), highlighted(plain(text).strip(), terms))


def untitled(title: str, content: str) -> bool:
    """Whether `title` is only the content's first line, or the start of it."""
    line = " ".join(content.lstrip().partition("\n")[0].split())
    return line == title or (title.endswith("…") and line.startswith(title[:-1]))
