"""Turns links between names into links between the ids that the server gave."""

import re
from typing import Any

from memhold.client.importing.entries import Item, Link


class Linker:
    def __init__(self) -> None:
        self.waiting: list[Link] = []
        self._by_first_name: dict[str, int] = {}
        self._by_other_name: dict[str, int] = {}

    def note(self, item: Item, memory_id: int) -> None:
        for position, name in enumerate(item.names):
            (self._by_other_name if position else self._by_first_name).setdefault(name, memory_id)

    def resolve(self, link: Link) -> dict[str, Any] | None:
        """None if an end was not imported."""
        source, target = (
            self._by_first_name.get(end, self._by_other_name.get(end)) for end in (link.source, link.target)
        )
        if source is None or target is None:
            return None
        relation = re.sub(r"[^a-z0-9_-]+", "_", link.relation.lower())[:32]
        usable = link.relation.isascii() and relation[:1].isalpha()
        return {"source_id": source, "target_id": target, "relation": relation if usable else "related", **link.native}
