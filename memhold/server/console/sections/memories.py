"""Finding memories, and reading one."""

from typing import Any

from starlette.responses import Response

from memhold.auth.manage import viewpoint
from memhold.errors import Invalid, MemholdError
from memhold.memory.briefing import primer
from memhold.memory.editing import consequences
from memhold.memory.reading import browsing, get, revisions, totals
from memhold.memory.upkeep import status
from memhold.schemas.bulk import Total
from memhold.schemas.content_types import TRAITS
from memhold.server.console.display.events import verb_for
from memhold.server.console.display.excerpts import untitled
from memhold.server.console.display.rights import Rights
from memhold.server.console.display.signals import explained
from memhold.server.console.page_context import Page, PageContext

PAGE = 25
# As many as an agent gets unless it asks for more.
RESULTS, MORE_RESULTS = 10, 50
_FILTERS = ("namespace", "content_type", "tags", "author", "after", "before", "files", "metadata")
_SHOWN: dict[str, dict[str, Any]] = {
    "current": {},
    "history": {"include_superseded": True},
    "forgotten": {"state": "forgotten"},
    "archived": {"state": "archived"},
}


def listing(context: PageContext) -> Response:
    """A filter that is refused leaves the others on the page, to be put right."""
    found = briefing = total = None
    limit = MORE_RESULTS if "more" in context.query else RESULTS if context.query.get("q", "").strip() else PAGE
    filters: dict[str, Any] = {}
    try:
        if (shown := _SHOWN.get(context.query.get("show", "current"))) is None:
            raise Invalid(f"`show` should be one of {', '.join(_SHOWN)}.")
        agent = context.query.get("agent")
        reader = context.call(viewpoint.borrow, agent=agent) if agent else context.person
        filters = context.queried(*_FILTERS) | shown
        asked = context.queried("cursor", "typing") | {"query": context.query.get("q"), "limit": limit}
        found = context.call_as(reader, browsing.browse, **filters, **asked)
        if not found.ranked and (found.next_cursor or "cursor" in asked):
            total = context.call_as(reader, totals.count, **filters, **context.queried("exact"))
        elif not found.ranked:
            total = Total(count=len(found.results))
        if agent and not found.ranked and "cursor" not in asked:
            briefing = context.call_as(reader, primer.context, **context.queried("namespace"))
    except MemholdError as error:
        context.error = error
    return context.show(
        "memories",
        found=found,
        total=total,
        filters=filters,
        may=Rights(context.person.access),
        limit=limit,
        briefing=briefing,
        explained=explained,
        reach=context.call(status.status),
        agents=context.call(viewpoint.choices).agents,
        types=list(TRAITS),
    )


def memory(context: PageContext) -> Response:
    """Looking is not a use: only agents' reads slow a memory's fading."""
    shown = context.call(get.look, id=context.path["id"], history=True, **context.queried("revision"))
    return context.show(
        "memory",
        memory=shown,
        untitled=untitled(shown.title, shown.content),
        history=context.call(revisions.changes, id=shown.id, **context.queried("below")),
        verb_for=verb_for,
        may=Rights(context.person.access),
        erasable=context.call(consequences.stakes, id=shown.id).erasable,
        level=str(context.person.access.level(shown.namespace)),
        private=context.person.access.is_private(shown.namespace),
        reach=context.call(status.status),
    )


PAGES = [Page("GET", "/memories", listing), Page("GET", "/memories/{id}", memory)]
