"""The list of projects, and a page for each."""

from contextlib import suppress

from starlette.responses import Response

from memhold.auth.manage import viewpoint
from memhold.errors import Forbidden
from memhold.memory.briefing import primer, project_state
from memhold.memory.conflicts import listing
from memhold.memory.core.projects import PREFIX
from memhold.memory.team import board
from memhold.memory.transfer.sync import runs
from memhold.memory.upkeep import worklists
from memhold.server.console.display.events import verb_for
from memhold.server.console.display.rights import Rights
from memhold.server.console.page_context import Page, PageContext

PAGE = 48
LISTED = 8
GLIMPSED = 3


def every_project(context: PageContext) -> Response:
    found = context.call(project_state.every_project, limit=PAGE, **context.queried("name", "offset"))
    return context.show("projects", found=found, limit=PAGE)


def project(context: PageContext) -> Response:
    namespace = PREFIX + context.path["name"].lower()
    state = context.call(project_state.state, namespace=namespace, limit=LISTED, **context.queried("offset"))
    agents = context.call(viewpoint.choices).agents
    agent = context.query.get("agent") or next((one.name for one in agents if not one.bot), None)
    reader = context.call(viewpoint.borrow, agent=agent) if agent else context.person
    briefing = None
    with suppress(Forbidden):  # the page says that this agent may not read the project
        briefing = context.call_as(reader, primer.context, namespace=namespace)
    return context.show(
        "project",
        namespace=namespace,
        state=state,
        limit=LISTED,
        stale=context.call(worklists.page, among="stale", namespace=namespace, limit=GLIMPSED),
        conflicts=context.call(listing.open_conflicts, namespace=namespace, limit=GLIMPSED),
        mirror=next(iter(context.call(runs.mirrors, namespace=namespace).mirrors), None),
        board=context.call(board.use, namespace=namespace),
        briefing=briefing,
        agent=agent,
        agents=agents,
        verb_for=verb_for,
        may=Rights(context.person.access),
    )


PAGES = [Page("GET", "/projects", every_project), Page("GET", "/projects/{name}", project)]
