"""The entities of a Markdown export: those that a card declares, and every tag."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from memhold.client.exporting.fetching import Record
from memhold.client.exporting.names import safe_name

_CARD = "entity:"
_ALIASES = re.compile(r"^(?:also known as|aliases):(.*)", re.IGNORECASE | re.MULTILINE)

Words = tuple[str, ...]


def _words(text: str) -> Words:
    return tuple(re.findall(r"[^\W_]+[+#]*", text.casefold()))


@dataclass
class Entity:
    name: str
    cards: list[int] = field(default_factory=list)
    mentions: list[int] = field(default_factory=list)

    @property
    def path(self) -> str:
        return f"entities/{safe_name(self.name)}"


class Entities:
    """Show it every record with `declare`, then every record again with `mentioned_in`."""

    def __init__(self) -> None:
        self._by_path: dict[str, Entity] = {}
        self._by_first_word: dict[str, list[tuple[Words, Entity]]] = defaultdict(list)

    def __iter__(self) -> Iterator[Entity]:
        return (self._by_path[path] for path in sorted(self._by_path))

    def _named(self, name: str) -> Entity:
        return self._by_path.setdefault(safe_name(name).casefold(), Entity(name))

    def declare(self, record: Record) -> None:
        key = record["key"] or ""
        if key.startswith(_CARD) and record["state"] == "live" and not record["superseded"]:
            entity = self._named(record["title"] or key.removeprefix(_CARD))
            entity.cards.append(record["id"])
            aliases = [alias for line in _ALIASES.findall(record["content"]) for alias in line.split(",")]
            for words in filter(None, map(_words, [entity.name, *aliases])):
                self._by_first_word[words[0]].append((words, entity))

    def mentioned_in(self, record: Record) -> list[Entity]:
        found = [self._named(tag) for tag in record["tags"]]
        words = _words(" ".join([record["title"], record["content"], *record["tags"]])) if self._by_first_word else ()
        for at, word in enumerate(words):
            found += [one for name, one in self._by_first_word.get(word, ()) if words[at : at + len(name)] == name]
        distinct = sorted({entity.path: entity for entity in found}.items())
        for _, entity in distinct:
            if record["id"] not in entity.cards:
                entity.mentions.append(record["id"])
        return [entity for _, entity in distinct]
