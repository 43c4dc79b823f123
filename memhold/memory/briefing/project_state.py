"""The list of projects, and the decisions in force and the week's changes of one."""

from collections import Counter

from memhold.auth.principals import Principal
from memhold.clock import DAY, iso
from memhold.memory.core import projects, views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.memory.reading import totals
from memhold.memory.team import board_views
from memhold.schemas.bulk import Total
from memhold.schemas.projects import (
    ChangedMemory,
    ListedProject,
    Projects,
    ProjectsRequest,
    ProjectState,
    ProjectStateRequest,
)
from memhold.storage.records import Selection
from memhold.storage.vault import listing, memories, namespaces, outlines

_WEEK = 7 * DAY
_COUNTED = 500


def every_project(services: Services, principal: Principal, request: ProjectsRequest) -> Projects:
    """Those with a memory, a claim or a notice that the caller may read. The largest first."""
    now, pattern = services.clock(), f"{projects.PREFIX}*"
    with services.vault(principal).read() as tx:
        counts = namespaces.live_counts(tx, reachable(tx, principal, pattern), now)
        counts = {entry.namespace: 0 for entry in board_views.current(tx, principal, now, pattern)} | counts
    sizes: Counter[str] = Counter()
    for namespace, count in counts.items():
        sizes[str(projects.of_namespace(namespace))] += count
    names = sorted((name for name in sizes if request.name.strip().lower() in name), key=lambda n: (-sizes[n], n))
    page = names[request.offset : request.offset + request.limit]
    return Projects(projects=[ListedProject(name=name, memories=sizes[name]) for name in page], total=len(names))


def state(services: Services, principal: Principal, request: ProjectStateRequest) -> ProjectState:
    now, end = services.clock(), request.offset + request.limit
    with services.vault(principal).read() as tx:
        own, parts = reachable(tx, principal, request.namespace), reachable(tx, principal, f"{request.namespace}/*")
        counts = namespaces.live_counts(tx, own + parts, now)
        decisions = Selection(namespaces=own, now=now, content_types=("decision",))
        most = max(end, _COUNTED)
        changed = outlines.changed_since(tx, own, now - _WEEK, most + 1)
        loaded = memories.previews(tx, shown := changed[request.offset : end])
        return ProjectState(
            memories=counts.get(request.namespace, 0),
            parts={name: counts.get(name, 0) for name in parts},
            decisions=[views.summary(memory, now) for memory in listing.newest(tx, decisions, request.limit)],
            decisions_total=totals.at_a_glance(tx, decisions, _COUNTED),
            changes=[
                ChangedMemory(
                    **dict(views.summary(m, now)),
                    action=m.action,
                    updated_by=m.editor.name,
                    updated_at=iso(m.updated_at),
                )
                for m in map(loaded.__getitem__, shown)
            ],
            changes_total=Total(count=min(len(changed), most), exact=len(changed) <= most),
        )
