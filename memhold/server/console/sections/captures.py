"""A person's private captures, and sharing them with their projects."""

from starlette.responses import Response

from memhold.errors import Invalid
from memhold.memory.team import captures
from memhold.schemas.bulk import Total
from memhold.server.console.display.wording import counted
from memhold.server.console.page_context import Page, PageContext
from memhold.server.console.sections.bulk import undo_address

PAGE = 25
_COUNTED = 100
_WARNINGS = 3


def private(context: PageContext) -> Response:
    """Whether a capture is still unshared takes a look at each, so counting stops at _COUNTED."""
    filters = context.queried("kinds", "project")
    first = context.call(captures.private, limit=_COUNTED, **filters)
    found = first
    if len(first.captures) > PAGE or "before_id" in context.query:
        found = context.call(captures.private, limit=PAGE, **filters, **context.queried("before_id"))
    return context.show("captures", found=found, total=Total(count=len(first.captures), exact=not first.next_before_id))


def share(context: PageContext) -> Response:
    if not (ids := [name.removeprefix("share-") for name in context.form if name.startswith("share-")]):
        raise Invalid("Tick the captures that you want to share.")
    reply = context.call(captures.share, ids=ids)
    outcomes, undo = reply.outcomes, undo_address(reply.batch)
    statuses = [outcome.status for outcome in outcomes]
    done = {"Shared": statuses.count("shared"), "Sent for review:": statuses.count("proposed")}
    text = " ".join(f"{verb} {counted(count, 'capture')}." for verb, count in done.items() if count)
    skipped = [outcome.detail for outcome in outcomes if outcome.status == "skipped"]
    return context.done(context.back("/inbox/captures"), text or "Nothing was shared.", skipped[:_WARNINGS], undo)


PAGES = [Page("GET", "/inbox/captures", private), Page("POST", "/inbox/captures", share, private)]
