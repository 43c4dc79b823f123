"""What a conversion gives."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from memhold.client.importing.entries import Unreadable


def page_mark(number: int) -> str:
    """How a converted document's text says that a page begins."""
    return f"[page {number}]"


class Unconvertible(Unreadable):
    """A sound document whose text cannot be had, because it is scanned or locked, or a library is not installed."""


@dataclass
class Converted:
    """`title` is the one in the file's properties. `stated` are properties that the text also shows."""

    markdown: str
    title: str = ""
    properties: dict[str, Any] = field(default_factory=dict)
    stated: dict[str, str] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)
