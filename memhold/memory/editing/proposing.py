"""Queues a change for review, for a caller whose level is `propose`."""

import json
from typing import Any

from memhold.errors import Invalid, QuotaExceeded
from memhold.memory.core.writer import Writer
from memhold.schemas.fields import same_value
from memhold.storage.records import Memory, Proposal
from memhold.storage.vault import counters, memories, proposals

# For each author, so that nobody's backlog blocks, or tells of, another's.
MOST_WAITING = 100


def propose(writer: Writer, action: str, namespace: str, fields: dict[str, Any], target: Memory | None = None) -> int:
    """Returns the proposal's id; a repeat of one that is waiting returns that one's."""
    if writer.principal.access.end_user:  # it would wait for ever, and count towards the agent's own limit
        raise Invalid("Nobody reviews an end user's memories. Save it without `propose`.")
    author = writer.principal.author
    target_id, revision = (target.id, target.revision) if target else (None, None)
    fields = json.loads(json.dumps(fields))
    waiting = proposals.waiting(writer.tx, author)
    for earlier in filter(None, (proposals.get(writer.tx, p.id) for p in waiting if p.namespace == namespace)):
        same_target = (earlier.target_id, earlier.target_revision) == (target_id, revision)
        if same_target and earlier.action == action and same_value(earlier.fields, fields):
            return earlier.id
    if len(waiting) >= MOST_WAITING:
        raise QuotaExceeded(f"{author.name} has {MOST_WAITING} proposals waiting, the most allowed. Ask for a review.")
    if size := memories.size_of(fields):
        writer.check_quota(int(target is None), size)
    proposal_id = counters.advance(writer.tx, "id")
    proposals.insert(
        writer.tx, Proposal(proposal_id, namespace, action, target_id, revision, writer.now, author, fields)
    )
    writer.audit("proposal.submit", str(proposal_id), namespace, change=action)
    return proposal_id
