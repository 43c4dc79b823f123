"""Proposals, conflicts, near-duplicates, stale notes and what is about to fade."""

from starlette.responses import Response

from memhold.memory.conflicts import dismiss, listing
from memhold.memory.reading import diffs, get
from memhold.memory.team import inbox, review
from memhold.memory.upkeep import clusters, stale, sweep
from memhold.schemas.reading import DiffBlock
from memhold.schemas.review import ProposalView
from memhold.server.console.display.wording import counted
from memhold.server.console.page_context import Page, PageContext, address

PAGE = 10
FADING_PAGE = 25
# Proposals are shown whole, so a page also ends once its texts reach this size.
PAGE_CHARACTERS = 500_000


def first_waiting(context: PageContext) -> Response:
    waiting = context.call(inbox.waiting)
    if waiting.stale and not (waiting.conflicts or waiting.proposals):
        return stale_notes(context)
    return conflicts(context) if waiting.conflicts and not waiting.proposals else proposals(context)


def proposals(context: PageContext) -> Response:
    found = context.call(review.waiting, limit=PAGE, **context.queried("after_id"))
    shown: list[tuple[ProposalView, list[DiffBlock]]] = []
    size, next_after_id = 0, found.next_after_id
    for listed in found.proposals:
        if size > PAGE_CHARACTERS:
            next_after_id = shown[-1][0].id
            break
        proposal, diff = _in_full(context, listed)
        shown.append((proposal, diff))
        size += len(proposal.changes.get("content", "")) + sum(len(text) for block in diff for text, _ in block.runs)
    return context.show("proposals", proposals=shown, next_after_id=next_after_id)


def _in_full(context: PageContext, proposal: ProposalView) -> tuple[ProposalView, list[DiffBlock]]:
    """With its whole text, and what that changes: nobody should approve a text of which they saw only the start."""
    if proposal.shortened:
        proposal = context.call(review.show, id=proposal.id).proposals[0]
    if not (proposal.targets and "content" in proposal.changes):
        return proposal, []
    current = context.call(get.look, id=proposal.targets[0].id, history=True)
    return proposal, diffs.blocks(current.content, proposal.changes["content"])


def approve(context: PageContext) -> Response:
    approved = context.call(review.approve, id=context.path["id"], **context.filled("force"))
    return context.done(context.back("/inbox/proposals"), f"Approved proposal #{approved.id}.")


def reject(context: PageContext) -> Response:
    proposal = context.call(review.show, id=context.path["id"]).proposals[0]
    verb = "Reject" if proposal.may_approve else "Withdraw"
    context.confirm(f"{verb} proposal #{proposal.id}?", f"What {proposal.author} proposed is not kept.", verb)
    ended = context.call(review.reject, id=proposal.id)
    return context.done(context.back("/inbox/proposals"), f"Proposal #{ended.id} is {ended.status}.")


def conflicts(context: PageContext) -> Response:
    found = context.call(listing.open_conflicts, limit=PAGE, **context.queried("cursor"))
    return context.show("conflicts", found=found, differing=diffs.words)


def duplicates(context: PageContext) -> Response:
    return context.show("duplicates", found=context.call(clusters.duplicate_clusters, limit=PAGE))


def keep(context: PageContext) -> Response:
    kept, back = context.call(inbox.keep, **context.filled("id", "over")), context.back("/inbox")
    if kept.status == "proposed":
        return context.done(back, "Sent for review. Nothing changes until it is approved.")
    effects = [f"#{n} is superseded" for n in kept.superseded] + [f"#{n} is forgotten" for n in kept.forgotten]
    undo = address("/inbox/reopen", ids=",".join(map(str, [*kept.superseded, *kept.forgotten])))
    return context.done(back, f"Kept #{kept.id}; {', '.join(effects)}.", undo=undo)


def reopen(context: PageContext) -> Response:
    restored = context.call(inbox.reopen, **context.filled("ids"))
    return context.done(context.back("/inbox"), f"Brought back {_numbers(restored.ids)}.")


def keep_all(context: PageContext) -> Response:
    result, back = context.call(dismiss.dismiss, **context.filled("ids", "undo")), context.back("/inbox")
    if result.status == "reopened":
        return context.done(back, f"{_numbers(result.ids)} are open again.")
    undo = address("/inbox/dismiss", ids=",".join(map(str, result.ids)), undo="true")
    return context.done(back, f"Kept {_numbers(result.ids)}. They will not be flagged again.", undo=undo)


def stale_notes(context: PageContext) -> Response:
    return context.show("stale", found=context.call(stale.listing, limit=FADING_PAGE))


def confirm(context: PageContext) -> Response:
    confirmed = context.call(stale.confirm, id=context.path["id"])
    return context.done(context.back("/inbox/stale"), f"#{confirmed.id} is confirmed.")


def fading(context: PageContext) -> Response:
    return context.show("fading", found=context.call(inbox.fading, limit=FADING_PAGE), most=sweep.MOST_AT_ONCE)


def archive(context: PageContext) -> Response:
    if "undo" in context.form:
        undone = context.call(sweep.undo, undo=context.form["undo"])
        text = f"Brought back {counted(len(undone.restored), 'memory')}."
        return context.done("/inbox/fading", text, undone.warnings)
    swept = context.call(sweep.archive, dry_run=False)
    undo = address("/inbox/archive", undo=swept.batch) if swept.batch else None
    return context.done("/inbox/fading", f"Archived {counted(len(swept.archived), 'memory')}.", undo=undo)


def _numbers(ids: list[int]) -> str:
    return ", ".join(f"#{number}" for number in ids)


PAGES = [
    Page("GET", "/inbox", first_waiting),
    Page("GET", "/inbox/proposals", proposals),
    Page("POST", "/inbox/proposals/{id}/approve", approve, proposals),
    Page("POST", "/inbox/proposals/{id}/reject", reject, proposals),
    Page("GET", "/inbox/conflicts", conflicts),
    Page("GET", "/inbox/duplicates", duplicates),
    Page("POST", "/inbox/keep", keep),
    Page("POST", "/inbox/reopen", reopen),
    Page("POST", "/inbox/dismiss", keep_all),
    Page("GET", "/inbox/stale", stale_notes),
    Page("POST", "/memories/{id}/confirm", confirm),
    Page("GET", "/inbox/fading", fading),
    Page("POST", "/inbox/archive", archive),
]
