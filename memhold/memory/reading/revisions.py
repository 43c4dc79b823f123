"""A memory's history, as what each revision changed."""

from itertools import islice

from memhold.auth.principals import Principal
from memhold.clock import iso
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, revisions_below
from memhold.memory.reading import diffs
from memhold.schemas.base import Arguments, Id, Result
from memhold.storage.records import Memory

PAGE = 10
_COMPARED = ("title", "content_type", "namespace", "tags", "occurred_at", "expires_at", "session", "key")


class RevisionsRequest(Arguments):
    id: Id
    below: Id | None = None


def changes(services: Services, principal: Principal, request: RevisionsRequest) -> Result:
    """Newest first. A revision is compared only with one that the caller may read, so a move exposes no draft."""
    with services.vault(principal).read() as tx:
        memory = find(tx, principal, request.id, forgotten_too=True)
        below = min(request.below or memory.revision + 1, memory.revision + 1)
        found = [memory] if below > memory.revision else []
        found += islice(revisions_below(tx, principal, memory, below), PAGE + 1)
    page = found[:PAGE]
    return {
        "revisions": [_change(new, old) for new, old in zip(page, [*found[1:], None], strict=False)],
        "next_below": page[-1].revision if len(found) > PAGE else None,
    }


def _change(new: Memory, old: Memory | None) -> Result:
    before, after = _fields(old or new), _fields(new)
    return {
        "revision": new.revision,
        "action": new.action,
        "author": new.editor.name,
        "at": iso(new.updated_at),
        "first": old is None,
        "fields": {name: (before[name], after[name]) for name in _COMPARED if before[name] != after[name]},
        "diff": diffs.blocks(old.content, new.content) if old and old.content != new.content else [],
    }


def _fields(memory: Memory) -> Result:
    return views.whole(memory, memory.updated_at) | {"title": memory.title, "tags": ", ".join(memory.tags)}
