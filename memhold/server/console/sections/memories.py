"""Finding memories, and reading one."""

from typing import Any

from starlette.responses import Response

from memhold.auth.manage import viewpoint
from memhold.errors import Invalid, MemholdError
from memhold.memory import browsing, get, primer, revisions, status
from memhold.memory.types import TRAITS
from memhold.server.console.desk import Desk, Page
from memhold.server.console.display.events import verb_for
from memhold.server.console.display.excerpts import untitled
from memhold.server.console.display.signals import explained

PAGE = 25
# As many as an agent gets unless it asks for more.
RESULTS, MORE_RESULTS = 10, 50
_FILTERS = ("namespace", "content_type", "tags", "author", "after", "before", "cursor", "typing")
_SHOWN: dict[str, dict[str, Any]] = {
    "current": {},
    "history": {"include_superseded": True},
    "forgotten": {"state": "forgotten"},
    "archived": {"state": "archived"},
}


def listing(desk: Desk) -> Response:
    """A filter that is refused leaves the others on the page, to be put right."""
    found = briefing = None
    limit = MORE_RESULTS if "more" in desk.query else RESULTS if desk.query.get("q", "").strip() else PAGE
    try:
        if (shown := _SHOWN.get(desk.query.get("show", "current"))) is None:
            raise Invalid(f"`show` should be one of {', '.join(_SHOWN)}.")
        agent = desk.query.get("agent")
        reader = desk.ask(viewpoint.borrow, agent=agent) if agent else desk.person
        filters = desk.queried(*_FILTERS) | shown
        found = desk.ask_as(reader, browsing.browse, query=desk.query.get("q"), limit=limit, **filters)
        if agent and not found["ranked"] and "cursor" not in filters:
            briefing = desk.ask_as(reader, primer.context, **desk.queried("namespace"))
    except MemholdError as error:
        desk.error = error
    return desk.show(
        "memories",
        found=found,
        limit=limit,
        briefing=briefing,
        explained=explained,
        reach=desk.ask(status.status),
        agents=desk.ask(viewpoint.choices)["agents"],
        types=list(TRAITS),
    )


def memory(desk: Desk) -> Response:
    """Looking is not a use: only agents' reads slow a memory's fading."""
    shown = desk.ask(get.look, id=desk.path["id"], history=True, **desk.queried("revision"))
    return desk.show(
        "memory",
        memory=shown,
        untitled=untitled(shown["title"], shown["content"]),
        history=desk.ask(revisions.changes, id=shown["id"], **desk.queried("below")),
        verb_for=verb_for,
        level=str(desk.person.access.level(shown["namespace"])),
        private=desk.person.access.is_private(shown["namespace"]),
        reach=desk.ask(status.status),
    )


PAGES = [Page("GET", "/memories", listing), Page("GET", "/memories/{id}", memory)]
