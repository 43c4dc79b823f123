"""Editing, moving and pinning a memory, and bringing it or one of its revisions back."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Conflict, Invalid
from memhold.memory.core.fields import read_times, screen
from memhold.memory.core.projects import new_project_warnings
from memhold.memory.core.receipts import keep_receipt, writing_once
from memhold.memory.core.services import Services
from memhold.memory.core.synced import corrected, require_editable
from memhold.memory.core.visibility import find, find_revision
from memhold.memory.core.writer import Writer, writing
from memhold.memory.editing.proposing import propose
from memhold.memory.editing.save import add_conflicts
from memhold.memory.editing.supersession import (
    common_namespace,
    inherited,
    none_current,
    overtaken,
    require_current,
    two_current,
)
from memhold.schemas.editing import PinReply, PinRequest, UpdateReply, UpdateRequest
from memhold.schemas.fields import Are, fields_that
from memhold.storage.records import Memory
from memhold.storage.vault import memories


def update(services: Services, principal: Principal, request: UpdateRequest) -> UpdateReply:
    given = request.model_dump(exclude_none=True, include=set(fields_that(Are.GIVEN)))
    if not (given or request.supersedes or request.restore or request.restore_revision):
        raise Invalid("Nothing to change. Give a field such as `content` or `tags`, or restore=true.")
    with writing_once(services, principal, UpdateReply) as writer:
        memory = find(writer.tx, principal, request.id, forgotten_too=request.restore)
        if request.expected_revision not in (None, memory.revision):
            raise Conflict(
                f"Nothing was changed: #{memory.id} is at revision {memory.revision}, not "
                f"{request.expected_revision}. Read it again, and retry with expected_revision={memory.revision}.",
                current_revision=memory.revision,
            )
        fields = _brought_back(writer, memory, request) | read_times(
            given, writer.now, principal.tenant.policy.time_zone
        )
        fields, warnings = screen(principal.tenant.policy, fields)
        warnings += new_project_warnings(writer.tx, principal, request.namespace)
        action = "restore" if request.restore or request.restore_revision else "update"
        reply = apply(writer, memory, action, fields, request.supersedes)
        keep_receipt(writer, reply)
    reply.warnings[:0] = warnings
    if reply.status == "updated" and fields.keys() & {"title", "content", "namespace", "state"}:
        add_conflicts(services, principal, reply)
    return reply


def _brought_back(writer: Writer, memory: Memory, request: UpdateRequest) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if request.restore:
        fields |= {"state": "live", "superseded_by": None, "valid_until": None}
        if memory.expired(writer.now):
            fields["expires_at"] = None
    if request.restore_revision:
        revision = find_revision(writer.tx, writer.principal, memory, request.restore_revision)
        fields |= {name: getattr(revision, name) for name in fields_that(Are.RESTORED)}
    return fields


def apply(
    writer: Writer, memory: Memory, action: str, fields: dict[str, Any], supersedes: Sequence[int] = ()
) -> UpdateReply:
    """Changes `memory` by screened `fields`, or proposes that, as the caller's level allows."""
    tx, principal = writer.tx, writer.principal
    namespace = fields.get("namespace", memory.namespace)
    if moving := namespace != memory.namespace:
        principal.require(memory.namespace, Level.WRITE, "move memories")
        principal.require(namespace, Level.WRITE, "put memories")
    may_write = principal.require(namespace, Level.PROPOSE, "change memories") >= Level.WRITE
    require_editable(memory, fields)

    targets = [find(tx, principal, memory_id) for memory_id in dict.fromkeys(supersedes)]
    common_namespace(targets, namespace)
    if memory.id in supersedes:
        raise Invalid("A memory cannot supersede itself.")
    current = fields.get("superseded_by", memory.superseded_by) is None and fields.get("state", memory.state) == "live"
    if targets and not current:
        raise Conflict(f"#{memory.id} is retired itself, so it can supersede nothing. Add restore=true.")
    targets = [target for target in targets if target.superseded_by != memory.id]
    require_current(tx, principal, targets)
    # A key has one current holder in a namespace.
    if current and (key := fields.get("key", memory.key)):
        targets += [m for m in memories.holding_key(tx, namespace, key) if m.id not in (memory.id, *supersedes)]

    if not may_write:
        proposal_id = propose(writer, action, namespace, fields | {"supersedes": list(supersedes)}, memory)
        return UpdateReply(
            id=memory.id, revision=memory.revision, namespace=namespace, status="proposed", proposal=proposal_id
        )
    defaults = {"key": None, "pinned": False, "content_type": "note"}
    taken = {name: value for name, value in inherited(targets).items() if getattr(memory, name) == defaults[name]}
    changed = writer.change(memory, "move" if moving else action, **(taken | fields | corrected(fields)))
    overlapping = [other for other in overtaken(tx, targets, changed.occurred_at) if other != memory.id]
    writer.supersede(chain(targets, memories.each(tx, overlapping)), changed)
    warnings = []
    if current and (memory.superseded_by is not None or memory.state != "live"):
        warnings = two_current(tx, principal, changed)
    elif moving and principal.access.is_private(namespace) and not principal.access.is_private(memory.namespace):
        warnings = none_current(tx, principal, memory)
    return UpdateReply(
        id=changed.id,
        revision=changed.revision,
        namespace=changed.namespace,
        status="unchanged" if changed is memory and not targets else "updated",
        superseded=[target.id for target in targets],
        warnings=warnings,
    )


def pin(services: Services, principal: Principal, request: PinRequest) -> PinReply:
    with writing(services, principal) as writer:
        memory = find(writer.tx, principal, request.id)
        principal.require(memory.namespace, Level.WRITE, "pin memories")
        memory = writer.change(memory, "pin" if request.pinned else "unpin", pinned=request.pinned)
    return PinReply(id=memory.id, revision=memory.revision, pinned=memory.pinned)
