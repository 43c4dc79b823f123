"""Erasing a whole namespace, end users' memories, or all that a leaver kept private."""

from collections.abc import Sequence

from memhold.auth.access import Level
from memhold.auth.end_users import require_end_user
from memhold.auth.manage.transaction import AdminTransaction, changing
from memhold.auth.principals import Actor, Principal
from memhold.errors import Conflict, Invalid
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in
from memhold.memory.core.writer import Writer, in_parts, writing
from memhold.memory.editing.forget import erase, finish_erasure, require_erasable
from memhold.memory.editing.supersession import leads_to
from memhold.schemas.base import Arguments
from memhold.schemas.fields import Are, fields_that
from memhold.schemas.governance import BulkEraseReply, BulkEraseRequest
from memhold.schemas.names import END_USER_MARK
from memhold.storage import audit
from memhold.storage.accounts import agents, erasures, users
from memhold.storage.records import Memory
from memhold.storage.vault import board, chains, memories, namespaces, proposals, syncs


def erase_all(services: Services, actor: Actor, request: BulkEraseRequest) -> BulkEraseReply:
    principal = acting_in(services, actor, request.tenant)
    reply = BulkEraseReply(namespaces=[], erased=0, warnings=[])
    if request.end_users_of:
        if request.leaver or request.namespace:
            raise Invalid("Give `end_users_of` without a `namespace` or a `leaver`.")
        _erase_end_users(services, actor, request, reply)
    elif request.leaver and not request.namespace:
        with changing(services, actor, request.tenant) as scope:
            reply.namespaces = _left_by(scope, request.leaver)
            scope.record("user.erase", request.leaver, namespaces=reply.namespaces)
        _erase_leaver(services, principal, reply)
    elif request.namespace and not request.leaver:
        principal.require(request.namespace, Level.ADMIN, "erase everything")
        _require_all_erasable(services, principal, request.namespace)
        reply.namespaces = [request.namespace]
        _erase_namespace(services, principal, request.namespace, reply, leaver=False)
    else:
        raise Invalid("Say what to erase: a `namespace`, or a `leaver`.")
    reply.warnings = finish_erasure(services, principal)
    return reply


def erase_end_user(services: Services, principal: Principal, request: Arguments) -> BulkEraseReply:
    """Every memory of the end user to whom the caller is confined, in any state, with its history."""
    namespace = require_end_user(principal)
    principal.require(namespace, Level.WRITE, "erase everything")
    reply = BulkEraseReply(namespaces=[namespace], erased=0, warnings=[])
    _erase_namespace(services, principal, namespace, reply, leaver=True)
    reply.warnings = finish_erasure(services, principal)
    return reply


def _erase_end_users(services: Services, actor: Actor, request: BulkEraseRequest, reply: BulkEraseReply) -> None:
    """Those of one agent, which may have been removed."""
    name, principal = str(request.end_users_of), acting_in(services, actor, request.tenant)
    with changing(services, actor, request.tenant) as scope:
        agent = agents.named(scope.tx, scope.tenant.id, name)
        if agent and agent.user_id:
            scope.require_self(scope.user_with_id(agent.user_id), f"erase the end users of {name}")
        else:
            scope.require_admin("erase the end users of a bot, or of a removed agent")
        scope.record("agent.erase_end_users", name)
    reply.namespaces = [f"agents/{name}"]
    with services.vault(principal).read() as tx:
        held = set(namespaces.of_end_users(tx, f"agents/{name}"))
        held.update(one for one in board.namespaces(tx, 0) if one.startswith(f"agents/{name}/{END_USER_MARK}"))
    for namespace in sorted(held):
        _erase_namespace(services, principal, namespace, reply, leaver=True)
    reply.namespaces = [f"agents/{name}/@*"]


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
    with services.vault(principal).read() as tx:
        for memory in memories.each(tx, memories.ids_in(tx, namespace)):
            require_erasable(tx, principal, memory)


def _erase_leaver(services: Services, principal: Principal, reply: BulkEraseReply) -> None:
    with services.vault(principal).read() as tx:
        held = {*namespaces.names(tx), *proposals.namespaces(tx), *board.namespaces(tx, 0), *syncs.namespaces(tx)}
        held.update(name for root in reply.namespaces for name in namespaces.of_end_users(tx, root))
    for name in sorted(held):
        if _is_below(name, reply.namespaces):
            _erase_namespace(services, principal, name, reply, leaver=True)
    for root in reply.namespaces:
        with writing(services, principal) as writer:
            memories.erase_revisions_in(writer.tx, root)


def _is_below(namespace: str, roots: Sequence[str]) -> bool:
    return any(f"{namespace}/".startswith(f"{root}/") for root in roots)


def _erase_namespace(
    services: Services, principal: Principal, namespace: str, reply: BulkEraseReply, *, leaver: bool
) -> None:
    """In short transactions, so that other writers get their turn. It adds to the counts in `reply`."""
    vault = services.vault(principal)
    while True:
        with writing(services, principal) as writer:
            if not (ids := memories.ids_in(writer.tx, namespace)):
                _erase_proposals(writer, namespace, proposals.ids_in(writer.tx, namespace))
                board.clear(writer.tx, namespace)
                syncs.clear(writer.tx, namespace)
                return
        for part in in_parts(vault, ids):
            with writing(services, principal) as writer:
                doomed = []
                for memory in memories.each(writer.tx, part):
                    if memory.namespace != namespace:
                        continue
                    if not leaver:
                        require_erasable(writer.tx, principal, memory)
                    if leaver and _give_back(writer, memory, reply.namespaces):
                        reply.returned += 1
                    else:
                        doomed.append(memory)
                erase(writer, doomed)
            reply.erased += len(doomed)


def _give_back(writer: Writer, memory: Memory, roots: Sequence[str]) -> bool:
    """A memory that was moved to the leaver returns as it last was outside, unless it was all the mover's own work."""
    places = [*memories.earlier_places(writer.tx, memory.id), (memory.revision, memory.namespace, memory.editor)]
    outside = [index for index, (_, namespace, _) in enumerate(places) if not _is_below(namespace, roots)]
    if not outside:
        return False
    mover = places[outside[-1] + 1][2]
    writers = {memory.author.user_id, *(places[index][2].user_id for index in outside)}
    last = memories.earlier_revision(writer.tx, memory.id, places[outside[-1]][0])
    if last is None or (mover.user_id and writers == {mover.user_id}):
        return False
    fields = {name: getattr(last, name) for name in (*fields_that(Are.UNDONE), "valid_until")}
    successor = memories.get(writer.tx, last.superseded_by) if last.superseded_by else None
    if successor and leads_to(writer.tx, successor, memory.id):
        fields |= {"superseded_by": None, "valid_until": None}
    # Its key may have got a new holder meanwhile.
    holders = chains.holding_key(writer.tx, last.namespace, last.key) if last.key else []
    if holders and fields["superseded_by"] is None:
        fields |= {"superseded_by": holders[-1].id, "valid_until": holders[-1].occurred_at}
    writer.change(memory, "undo", **fields)
    return True


def _erase_proposals(writer: Writer, namespace: str, ids: Sequence[int]) -> None:
    for proposal_id in ids:
        proposals.delete(writer.tx, proposal_id)
        writer.audit("proposal.erase", str(proposal_id), namespace)
    if ids:
        with writer.services.store.accounts.write() as accounts:
            erasures.record(accounts, writer.principal.tenant.id, ids)
