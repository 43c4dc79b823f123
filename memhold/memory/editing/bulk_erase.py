"""Erasing a whole namespace, or all that a leaver kept private."""

from collections.abc import Sequence

from memhold.auth.access import Level
from memhold.auth.manage.transaction import AdminTransaction, changing
from memhold.auth.principals import Actor, Principal
from memhold.errors import Conflict, Invalid
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in
from memhold.memory.core.writer import Writer, writing
from memhold.memory.editing.forget import erase, finish_erasure, require_erasable
from memhold.schemas.governance import BulkEraseReply, BulkEraseRequest
from memhold.storage import audit
from memhold.storage.accounts import agents, erasures, users
from memhold.storage.vault import board, memories, namespaces, proposals

_PER_TRANSACTION = 200


def erase_all(services: Services, actor: Actor, request: BulkEraseRequest) -> BulkEraseReply:
    principal = acting_in(services, actor, request.tenant)
    if request.leaver and not request.namespace:
        with changing(services, actor, request.tenant) as scope:
            cleared = _left_by(scope, request.leaver)
            scope.record("user.erase", request.leaver, namespaces=cleared)
        count = sum(_clear_below(services, principal, root) for root in cleared)
    elif request.namespace and not request.leaver:
        principal.require(request.namespace, Level.ADMIN, "erase everything")
        _require_all_erasable(services, principal, request.namespace)
        cleared, count = [request.namespace], _clear(services, principal, request.namespace, checked=True)
    else:
        raise Invalid("Say what to erase: a `namespace`, or a `leaver`.")
    return BulkEraseReply(namespaces=cleared, erased=count, warnings=finish_erasure(services, principal))


def _left_by(scope: AdminTransaction, name: str) -> list[str]:
    """The private namespaces of a removed person, and of the agents that were theirs."""
    scope.require_admin("erase a leaver's memories")
    if users.named(scope.tx, scope.tenant.id, name):
        raise Conflict(f"{name} is still in {scope.tenant.name}. First: memhold user remove {name}")
    last_holders: dict[str, str | None] = {}
    for entry in audit.newest(scope.tx, scope.tenant.id, action="agent.create"):
        last_holders.setdefault(entry.target, entry.detail.get("user"))
    theirs = [a for a, user in last_holders.items() if user == name and not agents.named(scope.tx, scope.tenant.id, a)]
    return [f"users/{name}", *(f"agents/{agent}" for agent in sorted(theirs))]


def _require_all_erasable(services: Services, principal: Principal, namespace: str) -> None:
    """Before anything goes, since a refusal halfway could not bring back the part that had."""
    last_id = 0
    with services.vault(principal).read() as tx:
        while page := memories.in_namespace(tx, namespace, _PER_TRANSACTION, last_id):
            for memory in page:
                require_erasable(tx, principal, memory)
            last_id = page[-1].id


def _clear_below(services: Services, principal: Principal, root: str) -> int:
    with services.vault(principal).read() as tx:
        held = {*namespaces.names(tx), *proposals.namespaces(tx), *board.namespaces(tx, 0)}
    count = sum(_clear(services, principal, name, checked=False) for name in held if f"{name}/".startswith(f"{root}/"))
    with writing(services, principal) as writer:
        memories.erase_revisions_in(writer.tx, root)
    return count


def _clear(services: Services, principal: Principal, namespace: str, *, checked: bool) -> int:
    """In short transactions, so that other writers get their turn."""
    count = 0
    while True:
        with writing(services, principal) as writer:
            doomed = memories.in_namespace(writer.tx, namespace, _PER_TRANSACTION)
            waiting = [proposal.id for proposal in proposals.waiting(writer.tx, [namespace], _PER_TRANSACTION)]
            if not doomed and not waiting:
                board.clear(writer.tx, namespace)
                return count
            for memory in doomed if checked else ():
                require_erasable(writer.tx, principal, memory)
            _erase_proposals(writer, namespace, waiting)
            erase(writer, doomed)
        count += len(doomed)


def _erase_proposals(writer: Writer, namespace: str, ids: Sequence[int]) -> None:
    for proposal_id in ids:
        proposals.delete(writer.tx, proposal_id)
        writer.audit("proposal.erase", str(proposal_id), namespace)
    if ids:
        with writer.services.store.accounts.write() as accounts:
            erasures.record(accounts, writer.principal.tenant.id, ids)
