"""One change to many memories or proposals: its confirmation, the list of past ones, and their undo.

A list's form sends a field `pick-ID` for each ticked row, or `scope=all` with the list's filters.
"""

from collections.abc import Mapping

from starlette.responses import Response

from memhold.errors import Invalid, MemholdError
from memhold.memory.editing import undo
from memhold.memory.team import bulk, bulk_review
from memhold.memory.upkeep import status
from memhold.schemas.bulk import BulkReply
from memhold.server.console.display.wording import counted
from memhold.server.console.page_context import Page, PageContext, address

PAGE = 25
_FILTERS = ("namespace", "content_type", "tags", "author", "after", "before", "files", "metadata")
_LISTS = ("state", "include_superseded", "among", "entity")
# For each action: the question, and what is said afterwards.
WORDS = {
    "forget": ("Forget {}", "Forgot {}"),
    "archive": ("Archive {}", "Archived {}"),
    "restore": ("Bring back {}", "Brought back {}"),
    "move": ("Move {}", "Moved {}"),
    "tag": ("Tag {}", "Tagged {}"),
    "untag": ("Take tags off {}", "Took tags off {}"),
    "pin": ("Pin {}", "Pinned {}"),
    "unpin": ("Unpin {}", "Unpinned {}"),
    "confirm": ("Confirm {}", "Confirmed {}"),
    "keep": ("Keep {} from expiring", "Kept {} from expiring"),
    "approve": ("Approve {}", "Approved {}"),
    "reject": ("Reject {}", "Rejected {}"),
    "settle": ("Retire {} for another", "Retired {} for another"),
    "share": ("Share {}", "Shared {}"),
}
_NEEDS = {"move": "to", "tag": "names", "untag": "names"}


def change(context: PageContext) -> Response:
    """A move or a tag first asks where or which. Then the count is shown, and only what was counted is changed."""
    action = context.form.get("action", "")
    if action not in WORDS:
        raise Invalid("Choose what to do with them.")
    chosen, needed = _chosen(context), _NEEDS.get(action)
    confirmed = context.form.get("confirmed") == "yes"
    reply = None
    if not needed or context.form.get(needed):
        try:
            reply = _run(context, action, chosen | context.filled(needed or ""), confirmed)
        except MemholdError as error:
            if not needed:
                raise
            context.error = error
    if reply and reply.applied:
        skipped = [f"Skipped {entry.count:,}: {entry.reason}" for entry in reply.skipped]
        text = f"{said(action, reply.count, done=True)}."
        return context.done(context.back("/memories"), text, skipped, undo_address(reply.batch))
    context.browser.changed_nothing = True
    kept = {name: value for name, value in context.form.items() if name in (*_FILTERS, *_LISTS, "action", "scope")}
    return context.show(
        "bulk",
        action=action,
        reply=reply,
        needed=needed,
        fields=kept | {"ids": chosen.get("ids", ""), "back": context.back("/memories")},
        given=context.filled(needed or ""),
        said=said,
        reach=context.call(status.status),
    )


def _chosen(context: PageContext) -> dict[str, str]:
    if context.form.get("scope") == "all":
        return context.filled(*_FILTERS, *_LISTS) | {"everything": "true"}
    ticked = [name.removeprefix("pick-") for name in context.form if name.startswith("pick-")]
    if not (ids := ",".join(ticked) or context.form.get("ids", "")):
        raise Invalid("Nothing is ticked. Tick some rows, or choose all that the list holds.")
    return {"ids": ids}


def _run(context: PageContext, action: str, given: Mapping[str, str], confirmed: bool) -> BulkReply:
    arguments = {**given, "action": action, "apply": confirmed, **(context.filled("preview") if confirmed else {})}
    if action in ("approve", "reject"):
        return context.call(bulk_review.decide, **arguments)
    return context.call(bulk.change, **arguments)


def said(action: str, count: int, *, done: bool = False) -> str:
    noun = "proposal" if action in ("approve", "reject") else "memory"
    return WORDS[action][done].format(counted(count, noun))


def undo_address(batch: str | None) -> str | None:
    """For the notice that follows a change, whose Undo needs no second question."""
    return batch and address("/changes/undo", batch=batch)


def history(context: PageContext) -> Response:
    found = context.call(bulk.history, limit=PAGE, **context.queried("action", "offset"))
    return context.show("changes", found=found, said=said, limit=PAGE, actions=list(WORDS))


def undo_preview(context: PageContext) -> Response:
    batch = context.query.get("batch", "")
    plan = context.call(undo.undo, **_batch(context, batch)) if batch else None
    return context.show("undo_change", plan=plan, batch=batch)


def undo_now(context: PageContext) -> Response:
    undone = context.call(undo.undo, apply=True, **_batch(context, context.form.get("batch", "")))
    text = f"Put {counted(undone.memories, 'memory')} back as before."
    if undone.proposals:
        text = f"{counted(undone.proposals, 'proposal')} went back in the queue."
    elif not undone.memories:
        text = "There was nothing left to undo."
    kept = [f"#{entry.id}: {entry.reason}." for entry in undone.kept]
    warnings = [f"Not put back as they were: {undone.left:,}.", *kept] if len(kept) > 3 else kept
    return context.done(context.back("/changes"), text, warnings)


def _batch(context: PageContext, batch: str) -> dict[str, str]:
    """With the time at which it began, if that is on record, so that the undo reads only what has changed since."""
    if not batch:
        raise Invalid("Say which change to undo.")
    recorded = context.call(bulk.history, batch=batch).changes
    return {"batch": batch} | ({"since": recorded[0].at} if recorded else {})


PAGES = [
    Page("POST", "/bulk", change),
    Page("GET", "/changes", history),
    Page("GET", "/changes/undo", undo_preview),
    Page("POST", "/changes/undo", undo_now),
]
