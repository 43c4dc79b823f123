"""Proposals, stale notes and what is about to fade."""

from starlette.responses import Response

from memhold.errors import Invalid
from memhold.memory.reading import diffs, get
from memhold.memory.team import inbox, review
from memhold.memory.upkeep import stale, worklists
from memhold.schemas.reading import DiffBlock
from memhold.schemas.review import ProposalView
from memhold.schemas.upkeep import SOON_DAYS
from memhold.server.console.listing import show_list
from memhold.server.console.page_context import Page, PageContext
from memhold.server.console.sections.conflicts import conflicts

PAGE = 10
LIST_PAGE = 25
# Proposals are shown whole, so a page also ends once its texts reach this size.
PAGE_CHARACTERS = 500_000
_FADING_LISTS = ("fading", "expiring", "faded")


def first_waiting(context: PageContext) -> Response:
    waiting = context.call(inbox.waiting)
    if waiting.stale and not (waiting.conflicts or waiting.proposals):
        return stale_notes(context)
    return conflicts(context) if waiting.conflicts and not waiting.proposals else proposals(context)


def proposals(context: PageContext) -> Response:
    found = context.call(review.waiting, limit=PAGE, **context.queried("after_id", "namespace", "author"))
    shown: list[tuple[ProposalView, list[DiffBlock]]] = []
    size, next_after_id = 0, found.next_after_id
    for listed in found.proposals:
        if size > PAGE_CHARACTERS:
            next_after_id = shown[-1][0].id
            break
        proposal, diff = _in_full(context, listed)
        shown.append((proposal, diff))
        size += len(proposal.changes.get("content", "")) + sum(len(text) for block in diff for text, _ in block.runs)
    return show_list(context, "proposals", proposals=shown, next_after_id=next_after_id, total=found.total)


def _in_full(context: PageContext, proposal: ProposalView) -> tuple[ProposalView, list[DiffBlock]]:
    """With its whole text, and what that changes: nobody should approve a text of which they saw only the start."""
    if proposal.shortened:
        proposal = context.call(review.show, id=proposal.id).proposals[0]
    before = [target.id for target in proposal.targets if proposal.target_id in (None, target.id)]
    if not (before and "content" in proposal.changes):
        return proposal, []
    return proposal, diffs.blocks(
        context.call(get.look, id=before[0], history=True).content, proposal.changes["content"]
    )


def approve(context: PageContext) -> Response:
    approved = context.call(review.approve, id=context.path["id"], **context.filled("force"))
    return context.done(context.back("/inbox/proposals"), f"Approved proposal #{approved.id}.")


def reject(context: PageContext) -> Response:
    proposal = context.call(review.show, id=context.path["id"]).proposals[0]
    verb = "Reject" if proposal.may_approve else "Withdraw"
    context.confirm(f"{verb} proposal #{proposal.id}?", f"What {proposal.author} proposed is not kept.", verb)
    ended = context.call(review.reject, id=proposal.id)
    return context.done(context.back("/inbox/proposals"), f"Proposal #{ended.id} is {ended.status}.")


def stale_notes(context: PageContext) -> Response:
    given = context.queried("namespace", "content_type", "offset")
    found = context.call(worklists.page, among="stale", limit=LIST_PAGE, **given)
    return show_list(context, "stale", found=found, limit=LIST_PAGE)


def confirm(context: PageContext) -> Response:
    confirmed = context.call(stale.confirm, id=context.path["id"])
    return context.done(context.back("/inbox/stale"), f"#{confirmed.id} is confirmed.")


def fading(context: PageContext) -> Response:
    """Three lists. Unless one is asked for, the first that holds anything."""
    asked, given = context.query.get("among"), context.queried("namespace", "content_type", "offset", "exact")
    if asked not in (None, *_FADING_LISTS):
        raise Invalid(f"`among` should be one of {', '.join(_FADING_LISTS)}.")
    for among in [asked] if asked else _FADING_LISTS:
        found = context.call(worklists.page, among=among, limit=LIST_PAGE, **given)
        if found.total.count:
            break
    return show_list(context, "fading", found=found, among=among, limit=LIST_PAGE, days=SOON_DAYS)


PAGES = [
    Page("GET", "/inbox", first_waiting),
    Page("GET", "/inbox/proposals", proposals),
    Page("POST", "/inbox/proposals/{id}/approve", approve, proposals),
    Page("POST", "/inbox/proposals/{id}/reject", reject, proposals),
    Page("GET", "/inbox/stale", stale_notes),
    Page("POST", "/memories/{id}/confirm", confirm),
    Page("GET", "/inbox/fading", fading),
]
