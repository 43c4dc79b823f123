"""Conflicts and near-duplicates, and keeping one memory over others."""

from starlette.responses import Response

from memhold.memory.conflicts import dismiss, listing
from memhold.memory.editing import consequences
from memhold.memory.reading import diffs
from memhold.memory.team import inbox
from memhold.memory.upkeep import clusters
from memhold.schemas.inbox import KeepRequest
from memhold.server.console.display.rights import Rights
from memhold.server.console.listing import show_list
from memhold.server.console.page_context import Page, PageContext, address
from memhold.server.console.questions import ask
from memhold.server.console.sections.bulk import undo_address

PAGE = 10


def conflicts(context: PageContext) -> Response:
    waiting = context.call(inbox.uncompared, **context.queried("namespace", "compare"))
    found = context.call(listing.open_conflicts, limit=PAGE, **context.queried("namespace", "cursor"))
    return show_list(context, "conflicts", found=found, differing=diffs.words, uncompared=waiting.total)


def duplicates(context: PageContext) -> Response:
    found = context.call(clusters.duplicate_clusters, limit=PAGE, **context.queried("namespace", "offset"))
    return show_list(context, "duplicates", found=found, limit=PAGE)


def keep(context: PageContext) -> Response:
    given = context.filled("id", "over", "revisions", "share")
    _ask_if_readers_differ(context, KeepRequest.parse(given))
    kept, back = context.call(inbox.keep, **given), context.back("/inbox")
    if kept.status == "proposed":
        return context.done(back, "Sent for review. Nothing changes until it is approved.")
    effects = [f"#{n} is superseded" for n in kept.superseded] + [f"#{n} is forgotten" for n in kept.forgotten]
    verb = f"Shared #{kept.id} in {kept.namespace}" if "share" in given else f"Kept #{kept.id}"
    return context.done(back, f"{verb}; {', '.join(effects)}.", undo=undo_address(kept.batch))


def _ask_if_readers_differ(context: PageContext, request: KeepRequest) -> None:
    rights = Rights(context.person.access)
    kept, other = (context.call(consequences.stakes, id=number).memory for number in (request.id, request.over[0]))
    if request.share:
        how = "moves to" if rights.write(other.namespace) else "is offered, for review, to"
        consequence = (
            f"“{kept.title}” {how} {other.namespace}, and supersedes #{other.id} there. Everyone who may read there "
            "will see its whole text, but none of its earlier revisions."
        )
        ask(context, f"Share #{kept.id} with the team?", consequence, "Share it")
    elif other.namespace != kept.namespace and not rights.private(other.namespace):
        losers = "Your teammates" if rights.private(kept.namespace) else "Those who may not read there"
        consequence = (
            f"“{other.title}” leaves {other.namespace}, and #{kept.id} stays in {kept.namespace}. "
            f"{losers} will have neither."
        )
        ask(context, f"Forget the team's #{other.id}?", consequence, f"Forget #{other.id}")


def _list_again(context: PageContext) -> Response:
    return duplicates(context) if context.back("").startswith("/inbox/duplicates") else conflicts(context)


def keep_all(context: PageContext) -> Response:
    result, back = context.call(dismiss.dismiss, **context.filled("ids", "undo")), context.back("/inbox")
    numbers = ", ".join(f"#{number}" for number in result.ids)
    if result.status == "reopened":
        return context.done(back, f"{numbers} are open again.")
    undo = address("/inbox/dismiss", ids=",".join(map(str, result.ids)), undo="true")
    return context.done(back, f"Kept {numbers}. They will not be flagged again.", undo=undo)


PAGES = [
    Page("GET", "/inbox/conflicts", conflicts),
    Page("GET", "/inbox/duplicates", duplicates),
    Page("POST", "/inbox/keep", keep, _list_again),
    Page("POST", "/inbox/dismiss", keep_all, _list_again),
]
