"""A memory's history, as what each revision changed."""

import json
from itertools import chain

from memhold.auth.principals import Principal
from memhold.clock import iso
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, revisions_below
from memhold.memory.reading import diffs
from memhold.schemas.fields import Are, fields_that
from memhold.schemas.reading import RevisionChange, Revisions, RevisionsRequest
from memhold.storage.records import Memory

PAGE = 10
# A page also ends once the texts that it compares reach this size.
PAGE_CHARACTERS = 500_000


def changes(services: Services, principal: Principal, request: RevisionsRequest) -> Revisions:
    """Newest first. A revision is compared only with one that the caller may read, so a move exposes no draft."""
    with services.vault(principal).read() as tx:
        memory = find(tx, principal, request.id, forgotten_too=True)
        below = min(request.below or memory.revision + 1, memory.revision + 1)
        latest = [memory] if below > memory.revision else []
        # The last one found, if the loop stops early, is only there to be compared with.
        found: list[Memory] = []
        more, size = False, 0
        for revision in chain(latest, revisions_below(tx, principal, memory, below)):
            if found and found[-1].content != revision.content:
                size += len(found[-1].content) + len(revision.content)
            found.append(revision)
            if more := len(found) > PAGE or size > PAGE_CHARACTERS:
                break
    page = found[:-1] if more else found
    return Revisions(
        revisions=[_change(new, old) for new, old in zip(page, [*found[1:], None], strict=False)],
        next_below=page[-1].revision if more else None,
    )


def _change(new: Memory, old: Memory | None) -> RevisionChange:
    before, after = _fields(old or new), _fields(new)
    return RevisionChange(
        revision=new.revision,
        action=new.action,
        author=new.editor.name,
        at=iso(new.updated_at),
        fields={name: (before[name], after[name]) for name in fields_that(Are.COMPARED) if before[name] != after[name]},
        diff=diffs.blocks(old.content, new.content) if old and old.content != new.content else [],
    )


def _fields(memory: Memory) -> dict[str, str | None]:
    """Each field as one line of text."""
    return dict(views.whole(memory, memory.updated_at)) | {
        "title": memory.title,
        "tags": ", ".join(memory.tags),
        "files": ", ".join(memory.files),
        "metadata": json.dumps(memory.metadata, ensure_ascii=False) if memory.metadata else None,
    }
