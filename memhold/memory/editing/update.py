"""Editing, moving and pinning a memory, and bringing it or one of its revisions back."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Conflict, Invalid
from memhold.memory.conflicts.hints import with_hints
from memhold.memory.core.fields import Tags, Title, read_times, screen
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, find_revision
from memhold.memory.core.writer import Writer, writing
from memhold.memory.editing.proposing import propose
from memhold.memory.editing.supersession import common_namespace, inherited, overtaken, require_current
from memhold.schemas.base import Arguments, Id, Ids, Label, Result
from memhold.schemas.content_types import ContentType
from memhold.schemas.names import Namespace
from memhold.storage.records import Memory
from memhold.storage.vault import memories

# What bringing a revision back takes from it. The memory stays where it is.
_REVERTED = ("title", "content", "content_type", "tags", "occurred_at", "session")


class UpdateRequest(Arguments):
    id: Id
    expected_revision: Annotated[Id | None, Field(description="Refuse if it has changed since")] = None
    content: str | None = None
    title: Title | None = None
    content_type: ContentType | None = None
    namespace: Annotated[Namespace | None, Field(description="Move it there")] = None
    tags: Tags | None = None
    occurred_at: Label | None = None
    session: Label | None = None
    supersedes: Ids = ()
    key: Label | None = None
    expires_at: Annotated[Label | None, Field(description="ISO 8601, 30d or never")] = None
    restore: Annotated[bool, Field(description="Bring back a forgotten or retired memory")] = False
    restore_revision: Annotated[Id | None, Field(description="Bring back this revision's text")] = None


class PinRequest(Arguments):
    id: Id
    pinned: Annotated[bool, Field(description="false unpins")] = True


def update(services: Services, principal: Principal, request: UpdateRequest) -> Result:
    controls = {"id", "expected_revision", "supersedes", "restore", "restore_revision"}
    given = request.model_dump(exclude_none=True, exclude=controls)
    if not (given or request.supersedes or request.restore or request.restore_revision):
        raise Invalid("Nothing to change. Give a field such as `content` or `tags`, or restore=true.")
    with writing(services, principal) as writer:
        memory = find(writer.tx, principal, request.id, forgotten_too=request.restore)
        if request.expected_revision not in (None, memory.revision):
            raise Conflict(
                f"Nothing was changed: #{memory.id} is at revision {memory.revision}, not "
                f"{request.expected_revision}. Read it again, and retry with expected_revision={memory.revision}.",
                current_revision=memory.revision,
            )
        fields = _brought_back(writer, memory, request) | read_times(given, writer.now)
        fields, warnings = screen(principal.tenant.policy, fields)
        action = "restore" if request.restore or request.restore_revision else "update"
        result = apply(writer, memory, action, fields, request.supersedes) | {"warnings": warnings}
    if result["status"] == "updated" and fields.keys() & {"title", "content", "namespace", "state"}:
        return with_hints(services, principal, result)
    return result


def _brought_back(writer: Writer, memory: Memory, request: UpdateRequest) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if request.restore:
        fields |= {"state": "live", "superseded_by": None, "valid_until": None}
        if memory.expired(writer.now):
            fields["expires_at"] = None
    if request.restore_revision:
        revision = find_revision(writer.tx, writer.principal, memory, request.restore_revision)
        fields |= {name: getattr(revision, name) for name in _REVERTED}
    return fields


def apply(
    writer: Writer, memory: Memory, action: str, fields: dict[str, Any], supersedes: Sequence[int] = ()
) -> Result:
    """Changes `memory` by screened `fields`, or proposes that, as the caller's level allows."""
    tx, principal = writer.tx, writer.principal
    namespace = fields.get("namespace", memory.namespace)
    if moving := namespace != memory.namespace:
        principal.require(memory.namespace, Level.WRITE, "move memories")
        principal.require(namespace, Level.WRITE, "put memories")
    may_write = principal.require(namespace, Level.PROPOSE, "change memories") >= Level.WRITE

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
        return _result(memory, "proposed") | {"proposal": proposal_id}
    defaults = {"key": None, "pinned": False, "content_type": "note"}
    taken = {name: value for name, value in inherited(targets).items() if getattr(memory, name) == defaults[name]}
    changed = writer.change(memory, "move" if moving else action, **(taken | fields))
    overlapping = [other for other in overtaken(tx, targets, changed.occurred_at) if other.id != memory.id]
    writer.supersede([*targets, *overlapping], changed)
    status = "unchanged" if changed is memory and not targets else "updated"
    return _result(changed, status) | {"superseded": [target.id for target in targets]}


def pin(services: Services, principal: Principal, request: PinRequest) -> Result:
    with writing(services, principal) as writer:
        memory = find(writer.tx, principal, request.id)
        principal.require(memory.namespace, Level.WRITE, "pin memories")
        memory = writer.change(memory, "pin" if request.pinned else "unpin", pinned=request.pinned)
    return {"id": memory.id, "revision": memory.revision, "pinned": memory.pinned}


def _result(memory: Memory, status: str) -> Result:
    return {"id": memory.id, "revision": memory.revision, "namespace": memory.namespace, "status": status}
