"""What an undo takes back beside memories: links, and an agent's notices, claims, feedback and waiting proposals."""

from dataclasses import dataclass, field

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.core.writer import Writer
from memhold.memory.editing.undo_steps import Target
from memhold.schemas.governance import Withdrawn
from memhold.storage import audit
from memhold.storage.interface import Tx
from memhold.storage.vault import board, chains, feedback, links, memories, proposals

Relink = tuple[int, int, str, bool]  # source, target, relation, and whether the link should be there


def relinks(tx: Tx, principal: Principal, target: Target) -> list[Relink]:
    """Each link that differs from before the first undone change to it."""
    before: dict[tuple[int, int, str], bool] = {}
    for entry in audit.newest(tx, principal.tenant.id, since=target.since, until=target.until, actor=target.agent):
        if entry.action in ("memory.link", "memory.unlink") and target.batch in (None, entry.detail.get("batch")):
            before[int(entry.target), entry.detail["to"], entry.detail["relation"]] = entry.action == "memory.unlink"
    return [
        (*link, present)
        for link, present in before.items()
        if links.exists(tx, *link) != present and _may_link(tx, principal, link[0], link[1])
    ]


def relink(writer: Writer, source_id: int, target_id: int, relation: str, present: bool) -> None:
    if _may_link(writer.tx, writer.principal, source_id, target_id):
        ends = memories.previews(writer.tx, [source_id, target_id])
        writer.set_link(ends[source_id], ends[target_id], relation, present=present)


def _may_link(tx: Tx, principal: Principal, source_id: int, target_id: int) -> bool:
    return _may(tx, principal, source_id, Level.WRITE) and _may(tx, principal, target_id, Level.READ)


def _may(tx: Tx, principal: Principal, memory_id: int, level: Level) -> bool:
    node = chains.get(tx, memory_id)
    return node is not None and principal.can(node.namespace, level)


def rejections(tx: Tx, principal: Principal, target: Target) -> list[proposals.Waiting]:
    """The proposals that a batch rejected. A reviewer may put them back, and so may their author."""
    found = proposals.set_aside_in(tx, target.batch) if target.batch else []
    return [p for p in found if principal.can(p.namespace, Level.PROPOSE if principal.wrote(p.author) else Level.ADMIN)]


def reopen(writer: Writer, rejected: list[proposals.Waiting]) -> None:
    for proposal in rejected:
        if proposals.put_back(writer.tx, proposal.id):
            writer.audit("proposal.reopen", str(proposal.id), proposal.namespace, proposer=proposal.author.name)


@dataclass
class Withdrawals:
    """Taking away what another agent said needs `admin` on the namespace, as it does one at a time."""

    entries: list[board.Entry] = field(default_factory=list)
    waiting: list[proposals.Waiting] = field(default_factory=list)
    verdicts: set[tuple[int, str]] = field(default_factory=set)  # a memory's id, and the id of who judged it

    def counts(self) -> Withdrawn:
        notices = sum(entry.kind == "notice" for entry in self.entries)
        claims = len(self.entries) - notices
        return Withdrawn(notices=notices, claims=claims, feedback=len(self.verdicts), proposals=len(self.waiting))

    def apply(self, writer: Writer) -> None:
        board.remove(writer.tx, self.entries)
        for entry in self.entries:
            writer.audit("board.remove", entry.id, entry.namespace, batch=writer.batch)
        for proposal in self.waiting:
            if proposals.delete(writer.tx, proposal.id):
                detail = {"proposer": proposal.author.name, "batch": writer.batch}
                writer.audit("proposal.withdraw", str(proposal.id), proposal.namespace, **detail)
        for memory_id, judge_id in sorted(self.verdicts):
            feedback.withdraw(writer.tx, memory_id, judge_id)
            for memory in memories.previews(writer.tx, [memory_id]).values():
                writer.record("feedback", memory, verdict="withdraw")


def withdrawals(tx: Tx, principal: Principal, target: Target, now: float) -> Withdrawals:
    found = Withdrawals()
    if not target.agent:
        return found

    def covered(item: board.Entry | proposals.Waiting, own_level: Level) -> bool:
        theirs = item.author.name == target.agent and target.since <= item.created_at <= target.until
        return theirs and principal.can(item.namespace, own_level if principal.wrote(item.author) else Level.ADMIN)

    found.entries = [entry for entry in board.by_author(tx, target.agent, now) if covered(entry, Level.WRITE)]
    found.waiting = [proposal for proposal in proposals.waiting(tx) if covered(proposal, Level.PROPOSE)]
    log = audit.newest(
        tx, principal.tenant.id, since=target.since, until=target.until, actor=target.agent, action="memory.feedback"
    )
    for entry in log:
        verdict = (int(entry.target), entry.actor.agent_id or entry.actor.user_id or entry.actor.name)
        level = Level.WRITE if principal.wrote(entry.actor) else Level.ADMIN
        if feedback.exists(tx, *verdict) and _may(tx, principal, verdict[0], level):
            found.verdicts.add(verdict)
    return found
