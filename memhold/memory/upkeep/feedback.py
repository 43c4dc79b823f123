"""Saying that a memory helped, is wrong or is outdated."""

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Forbidden
from memhold.memory.core import fading
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find
from memhold.memory.core.writer import writing
from memhold.schemas.upkeep import FeedbackReply, FeedbackRequest, Votes
from memhold.storage.interface import Tx
from memhold.storage.vault import feedback


def may_give(principal: Principal) -> bool:
    """Whoever may read a memory may judge it, except through a credential that is meant to change nothing."""
    return not principal.access.read_only


def verdict_counts(tx: Tx, memory_id: int) -> Votes:
    return Votes(**dict.fromkeys(Votes.model_fields, 0) | feedback.tally(tx, memory_id))


def give(services: Services, principal: Principal, request: FeedbackRequest) -> FeedbackReply:
    """An agent has one verdict on a memory: a second one replaces its first."""
    if not may_give(principal):
        raise Forbidden("This credential is read-only, so it may not give feedback. Use one without that limit.")
    agent_id = principal.author.agent_id or principal.author.user_id or principal.author.name
    with writing(services, principal) as writer:
        memory = find(writer.tx, principal, request.id)
        if request.verdict == "helpful" and principal.can(memory.namespace, Level.WRITE):
            memory = writer.change(memory, "confirm", stale=None)
        if request.verdict == "withdraw":
            feedback.withdraw(writer.tx, memory.id, agent_id)
        else:
            feedback.put(writer.tx, memory.id, agent_id, request.verdict, memory.revision)
        writer.record("feedback", memory, verdict=request.verdict)
        tally = verdict_counts(writer.tx, memory.id)
        condition = fading.condition(writer.tx, memory.id, writer.now)
    return FeedbackReply(id=memory.id, verdict=request.verdict, **dict(tally), **dict(condition))
