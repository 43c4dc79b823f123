"""Reading one memory, with its history, chain of corrections and linked evidence."""

from contextlib import suppress
from itertools import islice

from memhold.auth.principals import Principal
from memhold.clock import iso, iso_or_none
from memhold.errors import Unavailable
from memhold.memory.conflicts.hints import conflicting_ids
from memhold.memory.core import fading, views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, find_revision, revisions_below
from memhold.memory.editing.links import trail
from memhold.memory.editing.supersession import predecessors, successors
from memhold.memory.upkeep.feedback import verdict_counts
from memhold.schemas.reading import ChainEntry, GetRequest, HistoryEntry, MemoryReply
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import uses

HISTORY_LENGTH = 50
TRAIL_LENGTH = 20


def get(services: Services, principal: Principal, request: GetRequest) -> MemoryReply:
    """Counts as a use of the memory, which slows its fading."""
    result = look(services, principal, request)
    # A full disk must not stop reading.
    with suppress(Unavailable), services.vault(principal).write(lazy=True) as tx:
        uses.record(tx, request.id, services.clock())
    return result


def look(services: Services, principal: Principal, request: GetRequest) -> MemoryReply:
    now = services.clock()
    with services.vault(principal).read() as tx:
        memory = find(tx, principal, request.id, forgotten_too=request.history)
        shown = find_revision(tx, principal, memory, request.revision or memory.revision)
        later, earlier = successors(tx, principal, memory), predecessors(tx, principal, memory)
        chain = [*reversed(earlier), memory, *later] if earlier or later else []
        end = request.offset + (request.max_chars or len(shown.content))
        whole = views.whole(shown, now)
        whole.content = shown.content[request.offset : end]
        return MemoryReply(
            **dict(whole),
            current_revision=memory.revision,
            superseded_by=later[0].id if later else None,
            supersedes=[other.id for other in earlier if other.superseded_by == memory.id],
            chain=[ChainEntry(**dict(views.heading(m, now)), valid_until=iso_or_none(m.valid_until)) for m in chain],
            conflicts=conflicting_ids(tx, principal, [memory.id], now).get(memory.id, []),
            feedback=verdict_counts(tx, memory.id),
            **dict(fading.condition(tx, memory.id, now)),
            links=trail(tx, principal, memory, 2 if memory.content_type == "decision" else 1, TRAIL_LENGTH, now),
            history=_history(tx, principal, shown) if request.history else None,
            next_offset=end if end < len(shown.content) else None,
        )


def _history(tx: Tx, principal: Principal, latest: Memory) -> list[HistoryEntry]:
    """From `latest` back. Asking for the last one listed, with its history, gives the page before."""
    earlier = islice(revisions_below(tx, principal, latest, latest.revision), HISTORY_LENGTH - 1)
    return [
        HistoryEntry(
            revision=revision.revision,
            action=revision.action,
            author=revision.editor.name,
            at=iso(revision.updated_at),
            namespace=revision.namespace,
            title=views.title_of(revision),
        )
        for revision in (latest, *earlier)
    ]
