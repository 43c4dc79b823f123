"""A person's private captures, and sharing them with their projects."""

from starlette.responses import Response

from memhold.errors import Invalid
from memhold.memory.team import captures
from memhold.server.console.display.wording import counted
from memhold.server.console.page_context import Page, PageContext

PAGE = 25
_WARNINGS = 3


def private(context: PageContext) -> Response:
    found = context.call(captures.private, limit=PAGE, **context.queried("before_id", "kinds"))
    return context.show("captures", found=found)


def share(context: PageContext) -> Response:
    if not (ids := [name.removeprefix("share-") for name in context.form if name.startswith("share-")]):
        raise Invalid("Tick the captures that you want to share.")
    outcomes = context.call(captures.share, ids=ids).outcomes
    statuses = [outcome.status for outcome in outcomes]
    done = {"Shared": statuses.count("shared"), "Sent for review:": statuses.count("proposed")}
    text = " ".join(f"{verb} {counted(count, 'capture')}." for verb, count in done.items() if count)
    skipped = [outcome.detail for outcome in outcomes if outcome.status == "skipped"]
    return context.done(context.back("/inbox/captures"), text or "Nothing was shared.", skipped[:_WARNINGS])


PAGES = [Page("GET", "/inbox/captures", private), Page("POST", "/inbox/captures", share, private)]
