"""The conflicts that a proposal would bring, for its reviewer."""

from contextlib import suppress

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.engine.contradictions.detector import READ_CHARACTERS
from memhold.errors import Unavailable
from memhold.memory.conflicts import compare, describe, hints
from memhold.memory.conflicts.compare import QUICK
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import reachable
from memhold.schemas.conflicts import ConflictHint
from memhold.schemas.editing import SaveReply
from memhold.schemas.review import ProposalView
from memhold.storage.vault import proposals
from memhold.storage.vault.pairs import Brief


def remember(services: Services, principal: Principal, reply: SaveReply) -> None:
    """Keeps what the proposer was told. If that fails, the proposal is compared when a reviewer looks at it."""
    with suppress(Unavailable), services.vault(principal).write(lazy=True) as tx:
        proposals.set_conflicts(tx, reply.id, [hint.id for hint in reply.conflicts])


def conflicts_of(services: Services, principal: Principal, view: ProposalView) -> list[ConflictHint]:
    """Those that still stand and that the caller may read, without the memories that it would change or retire."""
    now, vault = services.clock(), services.vault(principal)
    with vault.read() as tx:
        others = proposals.conflicts(tx, view.id) if view.changes.get("content") else []
        if others == [] or not (proposal := proposals.get(tx, view.id)):
            return []
        readable = reachable(tx, principal) if others is None else ()
    fields, speaker = proposal.fields, proposal.author.user_id or proposal.author.agent_id
    opening = fields["content"][:READ_CHARACTERS]
    subject = Brief(view.id, view.namespace, fields.get("title", ""), opening, 0, now, speaker, b"")
    if others is None:
        others = hints.nearby_ids(services, principal, subject, readable, QUICK)
    own = {proposal.target_id, *view.retires}
    with vault.read() as tx:
        loaded = compare.briefs(tx, [number for number in others if number not in own], now).values()
        found = compare.findings(subject, [other for other in loaded if principal.can(other.namespace, Level.READ)])
        shown = [describe.as_hint(tx, principal, finding, view.id, now) for finding in found[: hints.HINTS_SHOWN]]
    return [hint.model_copy(update=dict.fromkeys(("settle", "settle_command", "dismiss"))) for hint in shown]
