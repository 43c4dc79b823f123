"""The audit log, and undoing what an agent or a batch did."""

from starlette.responses import Response

from memhold.auth.manage import agents, users
from memhold.errors import Conflict, MemholdError
from memhold.memory.editing import undo
from memhold.memory.team import audit
from memhold.server.console.display.events import described
from memhold.server.console.display.wording import counted
from memhold.server.console.page_context import Page, PageContext, address, admins_only

_CHOICE = ("agent", "since", "until", "batch")


@admins_only
def log(context: PageContext) -> Response:
    found = None
    try:
        found = context.call(
            audit.entries, **context.queried("agent", "namespace", "action", "target", "since", "cursor")
        )
    except MemholdError as error:
        context.error = error
    known = [*context.call(users.listing).users, *context.call(agents.listing).agents]
    return context.show("audit", found=found, described=described, agents=known)


@admins_only
def verify(context: PageContext) -> Response:
    checked = context.call(audit.verify)
    if problems := [f"In the {one.log} log, {one.problem}." for one in checked.logs if one.problem]:
        raise Conflict(f"The log has been tampered with or damaged. {' '.join(problems)} Tell the operator.")
    return context.done("/team/audit", "The log is intact: every entry matches its hash.")


@admins_only
def preview(context: PageContext) -> Response:
    plan, chosen = None, context.queried(*_CHOICE)
    try:
        plan = context.call(undo.undo, **chosen) if chosen else None
    except MemholdError as error:
        context.error = error
    if plan:  # a time such as 2h would have moved on by the time that the person confirms
        chosen |= plan.model_dump(include={"since", "until"}, exclude_none=True)
    return context.show("undo", plan=plan, chosen=chosen, agents=context.call(agents.listing).agents)


@admins_only
def apply(context: PageContext) -> Response:
    undone = context.call(undo.undo, apply=True, **context.filled(*_CHOICE))
    text = f"Undid the changes to {counted(undone.memories, 'memory')} and {counted(undone.links, 'link')}."
    return context.done("/team/audit", text, undo=undone.batch and address("/team/undo", batch=undone.batch))


PAGES = [
    Page("GET", "/team/audit", log),
    Page("POST", "/team/audit/verify", verify),
    Page("GET", "/team/undo", preview),
    Page("POST", "/team/undo", apply),
]
