"""Approving or rejecting many proposals at once, under one batch that an undo takes."""

from collections.abc import Iterator, Sequence

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Conflict, Forbidden, Invalid, NotFound
from memhold.memory.core.services import Services
from memhold.memory.core.writer import Writer, writing
from memhold.memory.team import review
from memhold.memory.team.bulk_tally import Cutoff, Tally
from memhold.schemas.bulk import REJECTIONS_KEPT_DAYS, BulkReply, BulkReviewRequest, Example
from memhold.schemas.review import Approval, ProposalView
from memhold.storage.records import new_id
from memhold.storage.vault import bulk_changes, proposals
from memhold.text.quoting import shorten
from memhold.text.titles import shown_title

_TITLE_LENGTH = 200
_UNDOING = {
    "approve": "An undo takes their changes back. It does not put the proposals in the queue again.",
    "reject": f"An undo puts them back in the queue. After {REJECTIONS_KEPT_DAYS} days their text is deleted.",
}


def decide(services: Services, principal: Principal, request: BulkReviewRequest) -> BulkReply:
    """Oldest first. One whose target has changed is never approved in bulk: someone has to look at it."""
    if not (request.ids or request.everything or request.namespace or request.author):
        raise Invalid("Say which proposals: give `ids` or a filter, or set `everything`.")
    with services.vault(principal).read() as tx:
        seen = [proposal.id for proposal in review.visible(tx, principal, request.namespace, request.author)]
    ids = sorted(set(request.ids).intersection(seen)) if request.ids else seen
    tally = Tally(request.action, Cutoff.of(request) or Cutoff(services.clock(), max(ids, default=0)))
    tally.batch = new_id("bulk") if request.apply else None
    for missing in sorted(set(request.ids).difference(seen)):
        tally.skip(missing, "not found")
    examples, retired, conflicting = [], 0, 0
    for proposal in _views(services, principal, ids, tally):
        obstacle = _obstacle(principal, request, proposal, tally.cutoff)
        if obstacle := obstacle or (_settle(services, principal, proposal, tally) if request.apply else None):
            tally.skip(proposal.id, obstacle)
            continue
        tally.take(proposal.id, proposal.namespace)
        retired += len(proposal.retires) + (proposal.action == "forget")
        conflicting += bool(proposal.conflicts)
        if proposal.id in tally.first_ids:
            examples.append(Example(id=proposal.id, title=_title(proposal), namespace=proposal.namespace))
    warnings = [_UNDOING[request.action]] if tally.count else []
    if request.action == "approve":
        warnings += [f"Memories that they supersede or forget: {retired:,}."] if retired else []
        warnings += [f"Proposals that seem to contradict a memory: {conflicting:,}."] if conflicting else []
    return tally.reply(examples, warnings)


def _views(services: Services, principal: Principal, ids: Sequence[int], tally: Tally) -> Iterator[ProposalView]:
    """Each is read when its turn comes, since approving one may change what the next one is about."""
    for proposal_id in ids:
        try:
            yield review.glance(services, principal, proposal_id)
        except NotFound:
            tally.skip(proposal_id, "not found")


def _obstacle(principal: Principal, request: BulkReviewRequest, proposal: ProposalView, cutoff: Cutoff) -> str | None:
    if proposal.id > cutoff.highest_id:
        return "proposed since the preview"
    if request.action == "reject":
        return None if proposal.may_reject else f"you may not review in {proposal.namespace}"
    if not proposal.may_approve:
        reviewer = principal.can(proposal.namespace, Level.ADMIN)
        return "your own, which someone else reviews" if reviewer else f"you may not review in {proposal.namespace}"
    return "its memory has changed since it was proposed" if proposal.target_changed else None


def _settle(services: Services, principal: Principal, proposal: ProposalView, tally: Tally) -> str | None:
    """Returns why that was refused, if it was. Each has a transaction, so that a refusal undoes only its own."""
    try:
        with tally.part(), writing(services, principal, tally.batch) as writer:
            if tally.action == "approve":
                review.approve_with(writer, Approval(id=proposal.id))
            else:
                _reject(writer, proposal)
            bulk_changes.add(writer.tx, str(writer.batch), writer.author, tally.action, 1, writer.now)
    except (Conflict, Forbidden, Invalid, NotFound) as refusal:
        return refusal.message
    return None


def _reject(writer: Writer, proposal: ProposalView) -> None:
    if not proposals.set_aside(writer.tx, proposal.id, str(writer.batch), writer.now):
        raise NotFound("not found")
    action = "proposal.withdraw" if proposal.author == writer.author.name else "proposal.reject"
    writer.audit(action, str(proposal.id), proposal.namespace, proposer=proposal.author, batch=writer.batch)


def _title(proposal: ProposalView) -> str:
    changes = proposal.changes
    about = shown_title(changes.get("title", ""), changes["content"]) if changes.get("content") else ""
    about = about or next((target.title for target in proposal.targets), "")
    return shorten(f"{proposal.author} ({proposal.action}): {about}", _TITLE_LENGTH)
