"""Proposals: listing, approving, rejecting and withdrawing them, and offering a private memory for sharing."""

from dataclasses import replace

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.clock import iso, iso_or_none
from memhold.errors import Conflict, Forbidden, Invalid, NotFound
from memhold.memory.conflicts import proposed
from memhold.memory.core import views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find
from memhold.memory.core.writer import Writer, writing
from memhold.memory.editing import forget, save, update
from memhold.memory.editing.proposing import propose
from memhold.schemas.editing import SaveReply, UpdateReply
from memhold.schemas.fields import Are, fields_that
from memhold.schemas.names import matches
from memhold.schemas.review import (
    Approval,
    ApprovalReply,
    Offer,
    OfferReply,
    ProposalId,
    ProposalList,
    ProposalView,
    RejectionReply,
    WaitingRequest,
)
from memhold.storage.interface import Tx
from memhold.storage.records import Memory, Proposal
from memhold.storage.vault import memories, proposals
from memhold.text.quoting import shorten

PREVIEW_LENGTH = 1000
_CREATING = ("save", "offer")


def waiting(services: Services, principal: Principal, request: WaitingRequest) -> ProposalList:
    """Those that the caller may review, and its own. Oldest first."""
    with services.vault(principal).read() as tx:
        every = visible(tx, principal, request.namespace, request.author)
        later = [proposal.id for proposal in every if proposal.id > (request.after_id or 0)]
        # One at a time, since each may hold a whole memory's text.
        found = (_find(tx, principal, proposal_id) for proposal_id in later[: request.limit])
        page = [_view(tx, principal, proposal, services.clock(), PREVIEW_LENGTH) for proposal in found]
    for view in page:
        view.conflicts = proposed.conflicts_of(services, principal, view)
    next_after_id = page[-1].id if len(later) > len(page) else None
    return ProposalList(proposals=page, next_after_id=next_after_id, total=len(every))


def visible(
    tx: Tx, principal: Principal, pattern: str | None = None, author: str | None = None
) -> list[proposals.Waiting]:
    """`author` is an agent's name, or a person's for what they proposed at the console."""
    names = {author.lower(), f"{author.lower()} (console)"} if author else None
    asked = (p for p in proposals.waiting(tx) if matches(pattern or "*", p.namespace))
    return [p for p in asked if (names is None or p.author.name in names) and _sees(principal, p)]


def show(services: Services, principal: Principal, request: ProposalId) -> ProposalList:
    """One proposal, with its text whole."""
    return ProposalList(proposals=[glance(services, principal, request.id, None)], next_after_id=None)


def glance(
    services: Services, principal: Principal, proposal_id: int, length: int | None = PREVIEW_LENGTH
) -> ProposalView:
    with services.vault(principal).read() as tx:
        view = _view(tx, principal, _find(tx, principal, proposal_id), services.clock(), length)
    view.conflicts = proposed.conflicts_of(services, principal, view)
    return view


def approve(services: Services, principal: Principal, request: Approval) -> ApprovalReply:
    with writing(services, principal) as writer:
        return approve_with(writer, request)


def approve_with(writer: Writer, request: Approval) -> ApprovalReply:
    principal = writer.principal
    proposal = _find(writer.tx, principal, request.id)
    principal.require(proposal.namespace, Level.ADMIN, "review proposals")
    if not _independent(principal, proposal):
        raise Forbidden("Nobody approves their own proposal, or one by another agent of their user. Ask an admin.")
    targets, stale = _targets(writer.tx, proposal)
    if stale and not request.force:
        raise Conflict(f"{stale} Look at it again, then reject the proposal or approve it with force=true.")
    fields = memories.fields_from_json(proposal.fields)
    supersedes = [memory_id for memory_id in fields.pop("supersedes", ()) if memory_id in targets]
    proposals.delete(writer.tx, proposal.id)
    on_behalf = replace(writer, proposer=proposal.author)
    outcome: SaveReply | UpdateReply
    if proposal.action in _CREATING:
        fields.setdefault("occurred_at", proposal.created_at)
        outcome = save.store(on_behalf, fields, proposal.namespace, supersedes, memory_id=proposal.id)
    elif proposal.target_id in targets:
        target = find(writer.tx, principal, proposal.target_id, forgotten_too=True)
        outcome = update.apply(on_behalf, target, proposal.action, fields, supersedes)
    else:
        raise Conflict(f"{stale} The proposal can only be rejected.")
    writer.audit("proposal.approve", str(proposal.id), proposal.namespace, proposer=proposal.author.name)
    return ApprovalReply(id=proposal.id, status="approved", memory=outcome.id, revision=outcome.revision)


def reject(services: Services, principal: Principal, request: ProposalId) -> RejectionReply:
    """Its author withdraws it the same way. Its text is not kept."""
    with writing(services, principal) as writer:
        proposal = _find(writer.tx, principal, request.id)
        own = _made(principal, proposal)
        principal.require(proposal.namespace, Level.PROPOSE if own else Level.ADMIN, "turn proposals down")
        proposals.delete(writer.tx, proposal.id)
        action = "proposal.withdraw" if own else "proposal.reject"
        writer.audit(action, str(proposal.id), proposal.namespace, proposer=proposal.author.name)
    warnings = forget.scrub(services, principal)
    return RejectionReply(id=proposal.id, status="withdrawn" if own else "rejected", warnings=warnings)


def offer(services: Services, principal: Principal, request: Offer) -> OfferReply:
    """Proposes a copy. The original, with its history, stays where it is."""
    with writing(services, principal) as writer:
        memory = find(writer.tx, principal, request.id)
        if memory.namespace == request.namespace:
            raise Invalid(f"#{memory.id} is in {memory.namespace} already. Name the namespace to share it with.")
        principal.require(memory.namespace, Level.WRITE, "give memories away")
        principal.require(request.namespace, Level.PROPOSE, "offer memories")
        fields = {name: getattr(memory, name) for name in fields_that(Are.OFFERED)}
        proposal_id = propose(writer, "offer", request.namespace, fields, memory)
    return OfferReply(id=proposal_id, status="proposed", namespace=request.namespace)


def _made(principal: Principal, proposal: Proposal | proposals.Waiting) -> bool:
    return (proposal.author.agent_id, proposal.author.user_id) == (principal.author.agent_id, principal.author.user_id)


def _independent(principal: Principal, proposal: Proposal) -> bool:
    """A person may review their agents' work, but those agents may not review each other's."""
    same_user = principal.user is not None and proposal.author.user_id == principal.user.id
    return not _made(principal, proposal) and (principal.access.manages or not same_user)


def _sees(principal: Principal, proposal: Proposal | proposals.Waiting) -> bool:
    return principal.can(proposal.namespace, Level.READ if _made(principal, proposal) else Level.ADMIN)


def _find(tx: Tx, principal: Principal, proposal_id: int) -> Proposal:
    proposal = proposals.get(tx, proposal_id)
    if proposal is None or not _sees(principal, proposal):
        raise NotFound(f"Proposal #{proposal_id} was not found. memory_review lists those that wait.")
    return proposal


def _targets(tx: Tx, proposal: Proposal) -> tuple[dict[int, Memory], str | None]:
    """Previews of what it would change or retire in its namespace, and a message if any of that has changed since."""
    # An offer's target is the private original, which is no business of the reviewer's.
    edited = [proposal.target_id] if proposal.target_id and proposal.action != "offer" else []
    named = [*edited, *proposal.fields.get("supersedes", ())]
    found = {m.id: m for m in memories.previews(tx, named).values() if m.namespace == proposal.namespace}
    if key := proposal.fields.get("key"):
        found |= {m.id: m for m in memories.holding_key(tx, proposal.namespace, key)}
    for memory_id in dict.fromkeys([*named, *found]):
        if (memory := found.get(memory_id)) is None:
            return found, f"Memory #{memory_id} is no longer in {proposal.namespace}."
        if (
            memory.revision != proposal.target_revision
            if memory_id in edited
            else memory.updated_at > proposal.created_at
        ):
            return found, f"Memory #{memory_id} has changed since this was proposed, to revision {memory.revision}."
    return found, None


def _view(tx: Tx, principal: Principal, proposal: Proposal, now: float, length: int | None) -> ProposalView:
    targets, stale = _targets(tx, proposal)
    # An empty list or object is a change only where an edit empties a field with it.
    clearing = ("tags", *(fields_that(Are.CLEARABLE) if proposal.action not in _CREATING else ()))
    changes = {name: value for name, value in proposal.fields.items() if value not in ([], {}) or name in clearing}
    changes |= {name: iso_or_none(changes[name]) for name in fields_that(Are.GIVEN | Are.TIME) if name in changes}
    cut = length is not None and len(changes.get("content", "")) > length
    if length and cut:
        changes["content"] = shorten(changes["content"], length)
    edited = None if proposal.action in _CREATING else proposal.target_id
    return ProposalView(
        id=proposal.id,
        action=proposal.action,
        namespace=proposal.namespace,
        author=proposal.author.name,
        created_at=iso(proposal.created_at),
        changes=changes,
        shortened=cut,
        targets=[views.summary(memory, now) for memory in targets.values()],
        target_changed=stale,
        may_approve=principal.can(proposal.namespace, Level.ADMIN) and _independent(principal, proposal),
        may_reject=principal.can(proposal.namespace, Level.PROPOSE if _made(principal, proposal) else Level.ADMIN),
        target_id=edited,
        retires=[memory_id for memory_id in targets if memory_id != edited],
    )
