"""`memory_review`: one tool for the decisions that wait for someone, since each tool costs every prompt."""

from collections.abc import Callable
from typing import Any

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.conflicts import dismiss, report
from memhold.memory.core.services import Services
from memhold.memory.team import review
from memhold.schemas.base import Arguments
from memhold.schemas.conflicts import ConflictReport, Dismissal, DismissRequest, ReportRequest
from memhold.schemas.review import (
    Approval,
    ApprovalReply,
    Offer,
    OfferReply,
    ProposalId,
    ProposalList,
    ProposalView,
    RejectionReply,
    ReviewRequest,
    WaitingRequest,
)
from memhold.server.tools.tool import Tool
from memhold.text.quoting import NOTICE, frame, quote

ReviewReply = ProposalList | ApprovalReply | RejectionReply | OfferReply | Dismissal | ConflictReport

_ACTIONS: dict[str, tuple[type[Arguments], Callable[[Services, Principal, Any], ReviewReply]]] = {
    "list": (WaitingRequest, review.waiting),
    "show": (ProposalId, review.show),
    "approve": (Approval, review.approve),
    "reject": (ProposalId, review.reject),
    "offer": (Offer, review.offer),
    "dismiss": (DismissRequest, dismiss.dismiss),
    "report": (ReportRequest, report.report),
}


def _run(services: Services, principal: Principal, request: ReviewRequest) -> ReviewReply:
    arguments, use_case = _ACTIONS["show" if request.action == "list" and request.id else request.action]
    given = request.model_dump(exclude_defaults=True, exclude={"action"})
    return use_case(services, principal, arguments.parse(given))


def _proposal(proposal: ProposalView) -> str:
    changes = dict(proposal.changes)
    content = changes.pop("content", "")
    attributes = proposal.model_dump(exclude={"changes", "targets", "conflicts", "may_reject"})
    attributes |= {f"new_{name}": value for name, value in changes.items()} | {"clears": proposal.cleared}
    targets = [quote(dict(target), target.snippet, target_of=proposal.id) for target in proposal.targets]
    targets += [quote(dict(other), other.snippet, contradicted_by=proposal.id) for other in proposal.conflicts]
    return "\n".join([frame("proposal", attributes, content), *targets])


def _render(reply: ReviewReply) -> str:
    match reply:
        case ProposalList(proposals=[]):
            return "No proposals are waiting."
        case ProposalList():
            more = [f"For more, pass after_id={reply.next_after_id}"] if reply.next_after_id else []
            return "\n".join([NOTICE, *map(_proposal, reply.proposals), *more])
        case Dismissal():
            ids = ", ".join(f"#{memory_id}" for memory_id in reply.ids)
            outcome = "are no longer" if reply.status == "dismissed" else "may again be"
            return f"{reply.status.capitalize()}: {ids} {outcome} flagged as conflicting or as duplicates."
        case ConflictReport():
            return f"Reported: #{reply.ids[0]} and #{reply.ids[1]} wait in the inbox of the people who may read both."
        case ApprovalReply():
            return f"Approved proposal #{reply.id}: memory #{reply.memory} is at revision {reply.revision}."
        case OfferReply():
            return f"Offered to {reply.namespace} as proposal #{reply.id}. It waits for an admin there."
        case RejectionReply():
            return f"Proposal #{reply.id} is {reply.status}."


TOOLS = [
    Tool(
        name="memory_review",
        title="Review proposals and conflicts",
        description="List, approve or reject proposals; offer to share a private memory; dismiss or report a conflict.",
        arguments=ReviewRequest,
        run=_run,
        render=_render,
        needs=Level.PROPOSE,
    )
]
