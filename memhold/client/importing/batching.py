"""Items as the server takes them, in batches of bounded size."""

from dataclasses import dataclass, field
from typing import Any

from memhold.client.importing.entries import Item

MOST_CHARACTERS = 600_000

_FIELDS = ("title", "content_type", "namespace", "tags", "session", "key", "pinned", "superseded", "source", "metadata")


@dataclass
class Batch:
    items: list[Item] = field(default_factory=list)
    sent: list[dict[str, Any]] = field(default_factory=list)
    characters: int = 0
    # How many of the source's items are dealt with once this batch is.
    position: int = 0
    # An item too large for one request is alone in its batch, and its revisions follow in these parts.
    history: list[list[Any]] = field(default_factory=list)
    # Duplicates that there was no need to send.
    passed: int = 0

    def has_room_for(self, item: Item, most_items: int) -> bool:
        return not self.items or (len(self.items) < most_items and self.characters + _size(item) <= MOST_CHARACTERS)

    def add(self, item: Item, repeat: int | None) -> None:
        sent = {name: value for name in _FIELDS if (value := getattr(item, name))}
        sent["content"] = item.content
        for name, value in (("occurred_at", item.occurred_at), ("expires_at", item.expires_at), ("repeat", repeat)):
            if value is not None:
                sent[name] = value
        if item.former:
            sent["former"] = [one._asdict() for one in item.former]
        if item.archived:
            sent["state"] = "archived"
        sent |= item.native
        size = _size(item)
        if size > MOST_CHARACTERS and isinstance(revisions := sent.get("revisions"), list):
            sent |= {"revisions": [], "revisions_to_come": len(revisions)}
            self.history = _in_parts(revisions)
        self.items.append(item)
        self.sent.append(sent)
        self.characters += size


def _in_parts(revisions: list[Any]) -> list[list[Any]]:
    parts: list[list[Any]] = []
    room = 0
    for revision in revisions:
        size = len(str(revision))
        if size > room:
            parts.append([])
            room = MOST_CHARACTERS // 2
        parts[-1].append(revision)
        room -= size
    return parts


def _size(item: Item) -> int:
    others = (item.metadata, item.former, item.native.get("metadata"), item.native.get("revisions"))
    return len(item.content) + len(item.title) + sum(len(str(one)) for one in others if one)


class RepeatCounter:
    """Numbers the records that are alike but have different ids in their source, so that each becomes a memory."""

    def __init__(self) -> None:
        self._named: dict[int, list[str]] = {}
        self._messages: dict[int, list[str]] = {}
        self._session = ""

    def number(self, item: Item) -> int | None:
        if not item.identity:
            return None
        seen = self._named
        # A chat export can hold millions of messages, so only the current conversation's are remembered.
        if item.session and not item.names:
            if item.session != self._session:
                self._session, self._messages = item.session, {}
            seen = self._messages
        when = item.native.get("occurred_at", item.occurred_at)
        alike = seen.setdefault(hash((item.namespace, item.title, item.content, item.session, str(when))), [])
        if item.identity not in alike:
            alike.append(item.identity)
        return alike.index(item.identity)
