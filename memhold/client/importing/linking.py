"""Turns links between names into links between the ids that the server gave."""

import re
from typing import Any

from memhold.client.importing.entries import Item, Link


class Linker:
    def __init__(self) -> None:
        self.waiting: list[Link] = []
        # For each name, how early among its item's names it comes, and that item's id.
        self._named: dict[str, tuple[int, int]] = {}

    def note(self, item: Item, memory_id: int) -> None:
        for position, name in enumerate(item.names):
            if name not in self._named or position < self._named[name][0]:
                self._named[name] = position, memory_id

    def resolve(self, link: Link) -> dict[str, Any] | None:
        """None if an end was not imported."""
        if link.source not in self._named or link.target not in self._named:
            return None
        source, target = self._named[link.source][1], self._named[link.target][1]
        relation = re.sub(r"[^a-z0-9_-]+", "_", link.relation.lower())[:32]
        usable = link.relation.isascii() and relation[:1].isalpha()
        return {"source_id": source, "target_id": target, "relation": relation if usable else "related", **link.native}
