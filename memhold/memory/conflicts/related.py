"""The standing memories on the subject of a save. Whether they disagree with it is for the caller to judge."""

import numpy as np

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.engine import subjects
from memhold.engine.index.filtering import selected
from memhold.engine.index.memory_table import Mask
from memhold.engine.index.postings import parse_ids
from memhold.engine.index.readable import ReadableIndex
from memhold.engine.ranking.nearness import FOR_SAVES
from memhold.memory.conflicts import describe
from memhold.memory.conflicts.hints import Surroundings
from memhold.memory.core import projects, scope, views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find_many
from memhold.schemas.conflicts import StandingMemory
from memhold.storage.interface import Tx
from memhold.storage.records import Memory, Selection
from memhold.storage.vault import pairs, standing
from memhold.tracing import stage

SHOWN = 3
_SNIPPET = 500


@stage("find related")
def related_to(
    services: Services,
    principal: Principal,
    around: Surroundings,
    tags: tuple[str, ...] = (),
    *,
    is_standing: bool = False,
) -> list[StandingMemory]:
    """Call it after the commit. Unless the save `is_standing` too, the model runs only if they share a word."""
    if not around.has_standing:
        return []
    subject, now = around.subject, services.clock()
    project = next(iter(projects.of_memory(subject.namespace, tags)), None)
    selection = Selection(namespaces=scope.namespaces_for(project, around.readable), now=now)

    def candidates(tx: Tx, readable: ReadableIndex) -> Mask:
        table = readable.index.memories
        mask = table.named(table.content_type, standing.TYPES)
        mask |= np.isin(table.id, parse_ids(standing.synced_ids(tx, selection.namespaces)))
        mask &= selected(tx, readable, selection) & (table.id != subject.id)
        return mask & ~scope.of_other_projects(tx, readable, selection, project) if project else mask

    text = subject.opening if subject.opening.startswith(subject.title) else f"{subject.title}\n{subject.opening}"
    found = subjects.near(
        services.search,
        principal.tenant.id,
        selection.namespaces,
        candidates,
        [text],
        FOR_SAVES,
        needs_shared_word=not is_standing,
    )
    if not found:
        return []
    with services.vault(principal).read() as tx:
        ids = [near.memory_id for near in found if not pairs.is_dismissed(tx, _ordered(near.memory_id, subject.id))]
        loaded = find_many(tx, principal, ids[:SHOWN])
    return [
        _described(principal, around, memory, near.excerpt(memory.content, _SNIPPET).text, now)
        for near in found
        if (memory := loaded.get(near.memory_id)) and memory.live(now)
    ]


def _ordered(one: int, other: int) -> tuple[int, int]:
    return min(one, other), max(one, other)


def _described(principal: Principal, around: Surroundings, memory: Memory, snippet: str, now: float) -> StandingMemory:
    subject = around.subject
    call = command = None
    # A synced memory is corrected in its file. A proposal is not stored yet, so no call can name it.
    if not memory.path and around.stored:
        call, command = describe.superseding(principal, memory, subject)
    elif not memory.path and principal.can(memory.namespace, Level.PROPOSE):
        call, command = describe.saving_anew("TEXT", memory.id)
    return StandingMemory(
        **dict(views.summary(memory, now, snippet)),
        settle=call,
        settle_command=command,
        report=f'memory_review(action="report", ids=[{memory.id}, {subject.id}])' if around.stored else None,
    )
