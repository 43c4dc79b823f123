"""People, services, files and tickets: which there are, what else they are called, and what is known about each."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from memhold.auth.principals import Principal
from memhold.engine import analyzer
from memhold.engine.excerpts.excerpt import SHORT, Passage, excerpt
from memhold.engine.index.entity import Entity
from memhold.engine.index.filtering import selected
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.ranking import aliases, mentions, top
from memhold.memory.core import views
from memhold.memory.core.fields import screen
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.memory.editing import save
from memhold.schemas.editing import SaveReply, SaveRequest
from memhold.schemas.entities import (
    EntityCard,
    EntityFilter,
    EntityHeading,
    EntityList,
    EntityPage,
    EntityRequest,
    ListedEntity,
)
from memhold.storage.records import Memory, Selection
from memhold.storage.vault import listing, memories

LONGEST_PAGE = 100
# Names are spotted in the opening of each of the newest memories.
_MEMORIES_READ = 500
_CHARACTERS_READ = 4000
_RELATED = 10
_LASTING = ("decision", "preference", "antipattern")


def define(services: Services, principal: Principal, request: EntityCard) -> SaveReply:
    """Saves the entity's card, which supersedes the last one for that name in the namespace."""
    # The key is the name in lower case, in which a secret would no longer be recognised.
    screened, _ = screen(principal.tenant.policy, {"title": request.name})
    card = SaveRequest(
        title=request.name,
        content=aliases.card_content(request.name, request.kind, request.aliases, request.about),
        key=aliases.key_of(screened["title"]),
        namespace=request.namespace,
        content_type="decision",  # a card must not fade
    )
    return save.save(services, principal, card)


def listing_of(services: Services, principal: Principal, request: EntityFilter) -> EntityList:
    """Entities with a card, then names spotted in the newest memories, the most mentioned first."""
    now, limit = services.clock(), min(request.limit, LONGEST_PAGE)
    with services.vault(principal).read() as tx:
        selection = Selection(namespaces=reachable(tx, principal, request.namespace), now=now)
        known = aliases.declared(tx, selection.namespaces, now)
        newest = listing.newest(tx, selection, _MEMORIES_READ)
    found = [*known, *(entity for entity in _spotted_in(newest, known) if not entity.cards)]
    found = [entity for entity in found if request.kind in (None, _kind(entity))]
    shown = found[request.offset : request.offset + limit]
    with services.search.reading(principal.tenant.id, principal.access.end_user) as (tx, index):
        readable = ReadableIndex.of(index, selection.namespaces)
        current, counts = selected(tx, readable, selection), []
        for entity in shown:
            rows = aliases.passages_naming(tx, readable, entity)
            owners = np.sort(
                np.append(index.memory_ids(rows[current[index.owner[rows]]]), [card.id for card in entity.cards])
            )
            counts.append(int(np.count_nonzero(np.diff(owners, prepend=0))))
    entries = [
        ListedEntity(**dict(_heading(entity)), memories=count) for entity, count in zip(shown, counts, strict=True)
    ]
    return EntityList(entities=entries, total=len(found))


def page(services: Services, principal: Principal, request: EntityRequest) -> EntityPage:
    """What is known now: cards, pinned memories and lasting ones, then the newest. Nothing retired is shown."""
    now, limit = services.clock(), min(request.limit, LONGEST_PAGE)
    with services.search.reading(principal.tenant.id, principal.access.end_user) as (tx, index):
        types = (request.content_type,) if request.content_type else ()
        selection = Selection(namespaces=reachable(tx, principal, request.namespace), now=now, content_types=types)
        readable = ReadableIndex.of(index, selection.namespaces)
        known = aliases.known_in(tx, readable, now)
        entity = aliases.resolve(known, request.name)
        naming = aliases.passages_naming(tx, readable, entity)
        table = index.memories
        slots = np.flatnonzero(aliases.mentioning(tx, readable, entity, naming) & selected(tx, readable, selection))
        newest = table.id[slots[top.best(table.occurred_at[slots], _MEMORIES_READ)]].tolist()
        cards = {card.id for card in entity.cards}
        ranked = sorted(
            memories.previews(tx, newest).values(),
            key=lambda m: (m.id in cards, m.pinned, m.content_type in _LASTING, m.occurred_at, m.id),
            reverse=True,
        )
        ids, end = [memory.id for memory in ranked], request.offset + limit
        if end > len(ids) == _MEMORIES_READ:  # the older ones follow by time alone
            older = slots[~np.isin(table.id[slots], newest)]
            ids += table.id[older[np.argsort(table.occurred_at[older], kind="stable")[::-1]]].tolist()
        ids = ids[request.offset : end]
        found = list(memories.each(tx, ids))
        naming = naming[np.isin(index.memory_ids(naming), ids)][::-1]
        spans = {int(table.id[index.owner[row]]): (int(index.start[row]), int(index.stop[row])) for row in naming}
    terms = dict.fromkeys(analyzer.terms(" ".join(entity.names)), 1.0)
    results = []
    for memory in found:
        shown = excerpt(memory.content, terms, SHORT, [Passage(*spans.get(memory.id, (0, SHORT)), 1.0)])
        results.append(views.summary(memory, now, shown.text))
    own = set(map(aliases.spelling, entity.names))
    related = [other.name for other in _spotted_in(found, known) if aliases.spelling(other.name) not in own]
    return EntityPage(**dict(_heading(entity)), results=results, total=len(slots), related=related[:_RELATED])


def ids_naming(services: Services, principal: Principal, name: str, selection: Selection) -> list[int]:
    """Every memory of the selection that the entity's page would list."""
    with services.search.reading(principal.tenant.id, principal.access.end_user) as (tx, index):
        readable = ReadableIndex.of(index, selection.namespaces)
        entity = aliases.resolve(aliases.known_in(tx, readable, selection.now), name)
        naming = aliases.mentioning(tx, readable, entity, aliases.passages_naming(tx, readable, entity))
        return list(index.memories.id[naming & selected(tx, readable, selection)].tolist())


def _spotted_in(found: Iterable[Memory], known: Sequence[Entity]) -> list[Entity]:
    by_spelling = {aliases.spelling(name): entity for entity in known for name in entity.names}
    counts: Counter[str] = Counter()
    entities: dict[str, Entity] = {}
    for memory in found:
        for name, kind in mentions.spotted(f"{memory.title}\n{memory.content[:_CHARACTERS_READ]}").items():
            entity = by_spelling.setdefault(aliases.spelling(name), Entity(name, kind))
            entities[entity.name] = entity
            counts[entity.name] += 1
    return [entities[name] for name, _ in counts.most_common()]


def _kind(entity: Entity) -> str | None:
    return entity.kind or mentions.spotted(entity.name).get(entity.name)


def _heading(entity: Entity) -> EntityHeading:
    cards = [card.id for card in entity.cards]
    return EntityHeading(name=entity.name, kind=_kind(entity), aliases=list(entity.aliases), cards=cards)
