"""The audit log, and undoing what an agent or a batch did."""

from starlette.responses import Response

from memhold.auth.manage import agents
from memhold.errors import Conflict, MemholdError
from memhold.memory import audit, undo
from memhold.server.console.desk import Desk, Page, address, admins_only
from memhold.server.console.display.events import described
from memhold.server.console.display.wording import counted

_CHOICE = ("agent", "since", "batch")


@admins_only
def log(desk: Desk) -> Response:
    found = None
    try:
        found = desk.ask(audit.entries, **desk.queried("agent", "namespace", "action", "target", "since", "cursor"))
    except MemholdError as error:
        desk.error = error
    return desk.show("audit", found=found, described=described, agents=desk.ask(agents.listing)["agents"])


@admins_only
def verify(desk: Desk) -> Response:
    checked = desk.ask(audit.verify)
    if problems := [f"In the {one['log']} log, {one['problem']}." for one in checked["logs"] if one["problem"]]:
        raise Conflict(f"The log has been tampered with or damaged. {' '.join(problems)} Tell the operator.")
    return desk.done("/team/audit", "The log is intact: every entry matches its hash.")


@admins_only
def preview(desk: Desk) -> Response:
    plan, chosen = None, desk.queried(*_CHOICE)
    try:
        plan = desk.ask(undo.undo, **chosen) if chosen else None
    except MemholdError as error:
        desk.error = error
    return desk.show("undo", plan=plan, chosen=chosen, agents=desk.ask(agents.listing)["agents"])


@admins_only
def apply(desk: Desk) -> Response:
    undone = desk.ask(undo.undo, apply=True, **desk.filled(*_CHOICE))
    text = f"Undid the changes to {counted(undone['memories'], 'memory')} and {counted(undone['links'], 'link')}."
    return desk.done("/team/audit", text, undo=undone["batch"] and address("/team/undo", batch=undone["batch"]))


PAGES = [
    Page("GET", "/team/audit", log),
    Page("POST", "/team/audit/verify", verify),
    Page("GET", "/team/undo", preview),
    Page("POST", "/team/undo", apply),
]
