"""Forgetting a memory, which can be undone, and erasing it, which cannot."""

import logging
from collections.abc import Sequence
from itertools import pairwise

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Unavailable
from memhold.memory.core.receipts import keep_receipt, writing_once
from memhold.memory.core.services import Services
from memhold.memory.core.synced import comes_back
from memhold.memory.core.visibility import find
from memhold.memory.core.writer import Writer
from memhold.memory.editing.proposing import propose
from memhold.memory.editing.supersession import none_current
from memhold.schemas.editing import ForgetReply, ForgetRequest
from memhold.storage.accounts import erasures
from memhold.storage.interface import Tx
from memhold.storage.records import Memory
from memhold.storage.vault import chains, memories

log = logging.getLogger(__name__)


def forget(services: Services, principal: Principal, request: ForgetRequest) -> ForgetReply:
    if request.erase:
        return _erase_one(services, principal, request.id)
    with writing_once(services, principal, ForgetReply) as writer:
        memory = find(writer.tx, principal, request.id, forgotten_too=True)
        level = principal.require(memory.namespace, Level.PROPOSE, "forget memories")
        if memory.state == "forgotten":
            return ForgetReply(id=memory.id, status="forgotten", warnings=["It was forgotten already."])
        if level < Level.WRITE:
            proposal_id = propose(writer, "forget", memory.namespace, {"state": "forgotten"}, memory)
            return keep_receipt(writer, ForgetReply(id=memory.id, status="proposed", proposal=proposal_id))
        writer.change(memory, "forget", state="forgotten")
        warnings = none_current(writer.tx, principal, memory) + comes_back(memory)
        return keep_receipt(writer, ForgetReply(id=memory.id, status="forgotten", warnings=warnings))


def _erase_one(services: Services, principal: Principal, memory_id: int) -> ForgetReply:
    with writing_once(services, principal, ForgetReply) as writer:
        memory = find(writer.tx, principal, memory_id, forgotten_too=True)
        require_erasable(writer.tx, principal, memory)
        warnings = none_current(writer.tx, principal, memory) + comes_back(memory)
        erase(writer, [memory])
        keep_receipt(writer, ForgetReply(id=memory_id, status="erased"))
    return ForgetReply(id=memory_id, status="erased", warnings=warnings + finish_erasure(services, principal))


def require_erasable(tx: Tx, principal: Principal, memory: Memory) -> None:
    principal.require(memory.namespace, Level.WRITE, "erase memories")
    if principal.wrote(memory.author):
        return
    principal.require(memory.namespace, Level.ADMIN, "erase others' memories")
    # Otherwise a writer could erase anything, by first moving it to a namespace of their own.
    history = [*memories.earlier_places(tx, memory.id), (memory.revision, memory.namespace, memory.editor)]
    for (_, origin, _), (_, destination, mover) in pairwise(history):
        by_us = principal.wrote(mover) or (principal.user is not None and mover.user_id == principal.user.id)
        if origin != destination and by_us and not principal.access.owns(origin):
            principal.require(origin, Level.ADMIN, "erase others' memories that were")


def erase(writer: Writer, doomed: Sequence[Memory]) -> None:
    """Call `finish_erasure` once the transaction has ended."""
    for memory in doomed:
        _close_gap(writer.tx, memory)
        memories.erase(writer.tx, memory)
        writer.record("erase", memory)
    # Committed before the vault's change: after a crash between the two, opening the vault completes the erasure.
    with writer.services.store.accounts.write() as accounts:
        erasures.record(accounts, writer.principal.tenant.id, [memory.id for memory in doomed])


def _close_gap(tx: Tx, memory: Memory) -> None:
    """Keeps a chain whole when a version in the middle of it goes."""
    if (node := chains.get(tx, memory.id)) and node.superseded_by:
        for earlier in chains.superseded_by(tx, memory.id):
            if earlier.id != node.superseded_by:
                memories.set_successor(tx, earlier.id, node.superseded_by)


def finish_erasure(services: Services, principal: Principal) -> list[str]:
    """Clears the disk of traces, and waits for the erasure to be copied. Returns warnings."""
    warnings = scrub(services, principal)
    late = services.store.accounts.await_copy()
    return [*warnings, late] if late else warnings


def scrub(services: Services, principal: Principal) -> list[str]:
    """The deletion is committed, so a fault here is a warning: an error would say that nothing was changed."""
    try:
        services.search.scrub(principal.tenant.id)
        services.vault(principal).scrub()
    except Unavailable as error:
        facts = {"cause": error.message}
        log.warning("Deleted text may remain in the files of %s.", principal.tenant.name, extra={"facts": facts})
        return [
            "It is deleted, but its traces could not be cleared from the server's files just now. "
            "They are cleared when a running backup ends, or else by the next erasure. Tell the operator."
        ]
    return []
