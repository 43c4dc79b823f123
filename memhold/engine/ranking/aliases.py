"""Entities' other names. They are declared on a card: an ordinary memory with the key `entity:NAME`.

So a card has the rights, history, export and erasure of any memory. Its title is the entity's name, and its content
may hold the lines `Kind: service` and `Also known as: a, b`.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from memhold.engine import analyzer
from memhold.engine.index.entity import Entity
from memhold.engine.index.memory_table import Mask, Rows
from memhold.engine.index.postings import parse_ids
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.ranking import keywords
from memhold.schemas.entities import MAX_ALIASES
from memhold.storage.interface import Tx
from memhold.storage.vault import entities, search, search_postings

_CHECKED_ONE_BY_ONE = 100
_LONGEST_CACHED = 80
_CARD_BYTES = 2000
_KIND = re.compile(r"^kind:[ \t]*(\S+)", re.IGNORECASE | re.MULTILINE)
_ALIASES = re.compile(r"^(?:also known as|aliases):(.*)", re.IGNORECASE | re.MULTILINE)


def spelling(name: str) -> tuple[str, ...]:
    """Equal for names that differ only in case, accents or separators."""
    return _cached_spelling(name) if len(name) <= _LONGEST_CACHED else _spelling(name)


def _spelling(text: str) -> tuple[str, ...]:
    return tuple(terms[0] for word in analyzer.words(text) if (terms := analyzer.word_terms(word[0])))


_cached_spelling = lru_cache(maxsize=4096)(_spelling)


def key_of(name: str) -> str:
    return entities.KEY_PREFIX + "-".join(name.casefold().split())


def card_content(name: str, kind: str | None, aliases: Sequence[str], about: str) -> str:
    lines = [name, f"Kind: {kind}" if kind else "", f"Also known as: {', '.join(aliases)}" if aliases else "", about]
    return "\n".join(filter(None, lines))


def declared(tx: Tx, namespaces: Sequence[str], now: float) -> list[Entity]:
    """Cards for one name in several readable namespaces make one entity."""
    found: dict[tuple[str, ...], Entity] = {}
    for card in entities.cards(tx, namespaces, now):
        name = (card.key or "").removeprefix(entities.KEY_PREFIX)
        name = card.title if key_of(card.title) == key_of(name) else name
        if not (key := spelling(name)):
            continue
        known = found.get(key, Entity(name))
        kind = _KIND.search(card.content)
        listed = [alias.strip() for line in _ALIASES.findall(card.content) for alias in line.split(",")]
        aliases = tuple(dict.fromkeys([*known.aliases, *filter(spelling, listed[:MAX_ALIASES])]))
        found[key] = Entity(known.name, kind[1].lower() if kind else known.kind, aliases, (*known.cards, card))
    return list(found.values())


def resolve(known: Sequence[Entity], name: str) -> Entity:
    """A name needs no card: without one it stands for itself alone."""
    wanted = spelling(name)
    by_name = (entity for entity in known if spelling(entity.name) == wanted)
    by_alias = (entity for entity in known if wanted in map(spelling, entity.aliases))
    return next(by_name, None) or next(by_alias, Entity(name))


def known_in(tx: Tx, readable: ReadableIndex, now: float) -> list[Entity]:
    """`declared`, kept for as long as `readable` is."""
    if readable.entities is None or any(card.expired(now) for entity in readable.entities for card in entity.cards):
        readable.entities = declared(tx, readable.namespaces, now)
        readable.entity_bytes = sum(
            _CARD_BYTES + len(card.content) for known in readable.entities for card in known.cards
        )
    return readable.entities


def stand_ins(tx: Tx, readable: ReadableIndex, known: Sequence[Entity], wording: str) -> dict[str, Rows]:
    """For each term of a name in the wording, the passages that call the same entity by another name."""
    found: dict[str, Rows] = {}
    asked = f" {' '.join(_spelling(wording))} " if known else ""
    for entity in known:
        named = [name for name in entity.names if f" {' '.join(spelling(name))} " in asked]
        if named and entity.aliases:
            rows = np.unique(np.concatenate([rows_naming(tx, readable, name) for name in entity.names]))
            found |= dict.fromkeys(analyzer.terms(" ".join(named)), rows)
    return found


def mentioning(tx: Tx, readable: ReadableIndex, entity: Entity, naming: Rows | None = None) -> Mask:
    """The readable memories that hold one of the entity's names in their title, tags or content.

    `naming` spares looking up `passages_naming` again.
    """
    index = readable.index
    naming = passages_naming(tx, readable, entity) if naming is None else naming
    owners = np.append(index.memory_ids(naming), [card.id for card in entity.cards])
    return np.isin(index.memories.id, owners.astype(np.int64)) & readable.memory_mask


def passages_naming(tx: Tx, readable: ReadableIndex, entity: Entity) -> Rows:
    return np.concatenate([rows_naming(tx, readable, name) for name in entity.names])


def rows_naming(tx: Tx, readable: ReadableIndex, name: str, *, one_by_one: int = _CHECKED_ONE_BY_ONE) -> Rows:
    """The readable passages that hold the name's words side by side.

    Up to `one_by_one` candidates are read and checked here. For more, the database looks for the phrase.
    """
    words = [word[0] for word in analyzer.words(name) if analyzer.word_terms(word[0])]
    wanted = [term for word in words for term in analyzer.whole_terms(word)]
    rows = keywords.holding_all(readable.terms(tx, wanted).values())
    if len(words) > 1 and len(rows):
        phrases = {f" {' '.join(form)} " for form in (analyzer.terms(name), wanted)}
        many = len(rows) > one_by_one and not readable.index.end_user
        if many and (held := search_postings.holding_phrase(tx, phrases)) is not None:
            return rows[np.isin(readable.index.id[rows], parse_ids(held))]
        ids = readable.index.id[rows].tolist()
        stored = search.terms_of(tx, ids)
        rows = rows[[any(phrase in f" {stored[n]} " for phrase in phrases) for n in ids]]
    return rows
