"""`memory_review`: one tool for the decisions that wait for someone, since each tool costs every prompt."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.conflicts import dismiss
from memhold.memory.core.services import Services
from memhold.memory.team import review
from memhold.schemas.base import Arguments, Id, Ids, Result, lower_case
from memhold.schemas.names import Pattern
from memhold.server.tools.tool import Tool
from memhold.text.quoting import NOTICE, frame, quote

_ACTIONS: dict[str, tuple[type[Arguments], Callable[[Services, Principal, Any], Result]]] = {
    "list": (review.WaitingRequest, review.waiting),
    "show": (review.ProposalId, review.show),
    "approve": (review.Approval, review.approve),
    "reject": (review.ProposalId, review.reject),
    "offer": (review.Offer, review.offer),
    "dismiss": (dismiss.DismissRequest, dismiss.dismiss),
}
_OPTIONAL = ("title", "tags", "session", "key", "expires_at")


class ReviewRequest(Arguments):
    action: Annotated[Literal["list", "approve", "reject", "offer", "dismiss"], BeforeValidator(lower_case)] = "list"
    id: Id | None = None
    namespace: Pattern | None = None
    force: Annotated[bool, Field(description="Approve though its target changed")] = False
    after_id: Id | None = None
    ids: Annotated[Ids, Field(description="To dismiss: memories that are all true")] = ()
    undo: Annotated[bool, Field(description="Take a dismissal back")] = False


def _run(services: Services, principal: Principal, request: ReviewRequest) -> Result:
    arguments, use_case = _ACTIONS["show" if request.action == "list" and request.id else request.action]
    given = request.model_dump(exclude_defaults=True, exclude={"action"})
    return use_case(services, principal, arguments.parse(given))


def cleared_by(proposal: Result) -> list[str]:
    """The fields that an edit would empty, which a reviewer would otherwise see nothing of."""
    changes = proposal["changes"] if proposal["action"] == "update" else {}
    return [name for name in _OPTIONAL if name in changes and not changes[name]]


def _proposal(proposal: Result) -> str:
    shown = ("id", "action", "namespace", "author", "created_at", "target_changed", "shortened", "may_approve")
    changes = dict(proposal["changes"])
    content = changes.pop("content", "")
    attributes = {name: proposal[name] for name in shown} | {f"new_{name}": value for name, value in changes.items()}
    attributes["clears"] = cleared_by(proposal)
    targets = [quote(target, target["snippet"], target_of=proposal["id"]) for target in proposal["targets"]]
    return "\n".join([frame("proposal", attributes, content), *targets])


def _render(result: Result) -> str:
    if "proposals" in result:
        more = [f"For more, pass after_id={result['next_after_id']}"] if result["next_after_id"] else []
        entries = [NOTICE, *map(_proposal, result["proposals"]), *more]
        return "\n".join(entries) if result["proposals"] else "No proposals are waiting."
    if "ids" in result:
        ids = ", ".join(f"#{memory_id}" for memory_id in result["ids"])
        outcome = "are no longer" if result["status"] == "dismissed" else "may again be"
        return f"{result['status'].capitalize()}: {ids} {outcome} flagged as conflicting or as duplicates."
    if result["status"] == "approved":
        return f"Approved proposal #{result['id']}: memory #{result['memory']} is at revision {result['revision']}."
    if result["status"] == "proposed":
        return f"Offered to {result['namespace']} as proposal #{result['id']}. It waits for an admin there."
    return f"Proposal #{result['id']} is {result['status']}."


TOOLS = [
    Tool(
        name="memory_review",
        title="Review proposals and conflicts",
        description="List, approve or reject proposals; offer your private memory for sharing; dismiss a conflict.",
        arguments=ReviewRequest,
        run=_run,
        render=_render,
        needs=Level.PROPOSE,
    )
]
