"""What a reader finds in a file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from memhold.errors import Invalid

T = TypeVar("T")


class Unreadable(Invalid):
    """A record or a file that cannot be read. The message names the cause; the caller adds the place."""


class Former(NamedTuple):
    """The title and text that release 0.1.0 gave an item, or a piece of it."""

    title: str
    content: str


@dataclass(slots=True)
class Item:
    """A memory as its source has it. Times are epoch seconds."""

    place: str
    content: str
    title: str = ""
    content_type: str = ""
    namespace: str = ""
    tags: list[str] = field(default_factory=list)
    occurred_at: float | None = None
    expires_at: float | None = None
    session: str = ""
    key: str = ""
    pinned: bool = False
    archived: bool = False
    # Its source says that it was replaced, whether or not the replacement is imported too.
    superseded: bool = False
    source: str = ""
    # What no other field takes. It may be nested until it is fitted.
    metadata: dict[str, Any] = field(default_factory=dict)
    # It is cut into parts as soon as it is longer than one, so that each part can say which pages it holds.
    is_document: bool = False
    former: list[Former] = field(default_factory=list)
    # The source's own id, where equal text does not make two records the same (two "yes" in one chat).
    identity: str = ""
    # What links may call it. A name belongs to the item that lists it earliest.
    names: tuple[str, ...] = ()
    # Fields that only memhold's own export has, as the server takes them.
    native: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True, frozen=True)
class Link:
    """A relation between two items, by their names. With the relation `supersedes`, `source` is the newer."""

    place: str
    source: str
    target: str
    relation: str = "related"
    native: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True, frozen=True)
class Skipped:
    """Left out on purpose. Reasons are counted, so they do not vary with the item."""

    place: str
    reason: str


@dataclass(slots=True, frozen=True)
class Failed:
    place: str
    reason: str


@dataclass(slots=True, frozen=True)
class Notice:
    """Something that was assumed or adjusted, which the user should know."""

    place: str
    message: str


@dataclass(slots=True, frozen=True)
class LeftOut:
    """Something inside a record that no memory keeps, such as images. `what` is counted, so it does not vary."""

    what: str
    count: int = 1


@dataclass(slots=True, frozen=True)
class TenantHeader:
    """What the operator's export says of the tenant as a whole."""

    fields: dict[str, Any]


Entry = Item | Link | Skipped | Failed | Notice | LeftOut | TenantHeader

DELETED = "deleted in the source"
EMPTY = "no text"


def each(
    records: Iterable[tuple[str, T] | Failed | Skipped], convert: Callable[[str, T], Iterable[Entry]]
) -> Iterator[Entry]:
    """Convert (place, record) pairs, so that a bad record costs only itself."""
    for record in records:
        if isinstance(record, Failed | Skipped):
            yield record
            continue
        place, value = record
        try:
            yield from convert(place, value)
        except Unreadable as error:
            yield Failed(place, error.message)
