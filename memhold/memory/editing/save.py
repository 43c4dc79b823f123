"""Saving a memory."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.memory.conflicts.hints import with_hints
from memhold.memory.core import fields as field_rules
from memhold.memory.core.fields import Tags, Title
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find
from memhold.memory.core.writer import Writer, writing
from memhold.memory.editing.proposing import propose
from memhold.memory.editing.supersession import (
    common_namespace,
    inherited,
    overtaken,
    place_in_history,
    require_current,
)
from memhold.schemas.base import Arguments, Ids, Label, Result
from memhold.schemas.content_types import ContentType
from memhold.schemas.names import Namespace
from memhold.storage.records import Memory
from memhold.storage.vault import memories


class SaveRequest(Arguments):
    content: Annotated[str, Field(description="Up to 256 kB")]
    title: Title = ""
    content_type: ContentType | None = None
    namespace: Annotated[
        Namespace | None, Field(description="Default: your private one. To share: shared or projects/NAME")
    ] = None
    tags: Tags = ()
    occurred_at: Annotated[Label | None, Field(description="ISO 8601. Default: now")] = None
    session: Annotated[Label | None, Field(description="Label of the conversation or task")] = None
    supersedes: Annotated[Ids, Field(description="Ids of memories that this corrects")] = ()
    key: Annotated[Label | None, Field(description="Stable name; replaces the last memory with it")] = None
    expires_at: Annotated[Label | None, Field(description="ISO 8601 or 30d")] = None
    condense: Annotated[bool, Field(description="Cut logs or tool output to what matters")] = False


def save(services: Services, principal: Principal, request: SaveRequest) -> Result:
    fields, warnings = _fields(services, principal, request)
    with writing(services, principal) as writer:
        result = store(writer, fields, request.namespace, request.supersedes)
    result["warnings"] = warnings + result["warnings"]
    return with_hints(services, principal, result, fields.get("title", ""), fields["content"])


def _fields(services: Services, principal: Principal, request: SaveRequest) -> tuple[dict[str, Any], list[str]]:
    given = request.model_dump(exclude_none=True, exclude={"namespace", "supersedes", "condense"})
    limit = field_rules.CONDENSE_BYTES if request.condense else field_rules.CONTENT_BYTES
    fields = field_rules.read_times(given, services.clock())
    fields, warnings = field_rules.screen(principal.tenant.policy, fields, limit)
    if request.condense:
        from memhold.text.condense import condense

        whole, condensed = fields["content"], condense(fields["content"])
        field_rules.check_size(condensed.text)
        if condensed.text != whole:
            # Taking out colour codes and escapes can join the pieces of a secret.
            shortened, late = field_rules.screen(principal.tenant.policy, {"content": condensed.text})
            fields |= shortened
            warnings += [warning for warning in late if warning not in warnings]
            warnings.append(f"Condensed ({condensed.kind}) from {len(whole):,} to {len(condensed.text):,} characters.")
    return fields, warnings


def store(
    writer: Writer,
    fields: dict[str, Any],
    namespace: str | None,
    supersedes: Sequence[int] = (),
    memory_id: int | None = None,
) -> Result:
    """Saves, merges or proposes screened `fields`, as the caller's level allows."""
    tx, principal = writer.tx, writer.principal
    targets = [find(tx, principal, memory_id) for memory_id in dict.fromkeys(supersedes)]
    namespace = common_namespace(targets, namespace) or principal.home
    may_write = principal.require(namespace, Level.PROPOSE, "save") >= Level.WRITE
    confirms = False
    if key := fields.get("key"):
        holders = [memory for memory in memories.holding_key(tx, namespace, key) if memory.id not in supersedes]
        # A reviewer has seen what a proposal replaces, so an approved one is never late.
        dated = "occurred_at" in fields and may_write and not targets and writer.proposer is None
        if dated and holders and fields["occurred_at"] < holders[-1].occurred_at:
            return _store_late(writer, fields, holders[-1], memory_id)
        # The same value at a later date is kept, since one from between the two may still arrive.
        confirms = dated and any(fields["occurred_at"] > holder.occurred_at for holder in holders)
        targets += holders

    repeat = memories.live_repeat(tx, namespace, fields.get("title", ""), fields["content"], writer.now)
    if repeat and not confirms and _is_repeat(repeat, key, targets, supersedes):
        return _merge(writer, repeat, fields, may_write)
    require_current(tx, principal, targets)
    if not may_write:
        proposal_id = propose(writer, "save", namespace, fields | {"supersedes": list(supersedes)})
        return {"id": proposal_id, "revision": 0, "namespace": namespace, "status": "proposed", "warnings": []}
    memory = writer.create(writer.draft(id=memory_id, namespace=namespace, **(inherited(targets) | fields)))
    writer.supersede([*targets, *overtaken(tx, targets, memory.occurred_at)], memory)
    return _result(memory, "saved", []) | {"superseded": [target.id for target in targets]}


def _store_late(writer: Writer, fields: dict[str, Any], holder: Memory, memory_id: int | None) -> Result:
    """A value that arrives after a newer one goes into the key's history, and leaves the newer one current."""
    before, following = place_in_history(writer.tx, holder, fields["occurred_at"])
    said = (fields["occurred_at"], fields.get("title", ""), fields["content"])
    for earlier in before:
        if earlier.state == "live" and (earlier.occurred_at, earlier.title, earlier.content) == said:
            return _result(earlier, "duplicate", [f"It is history: #{holder.id} holds that key now."])
    ended = {"superseded_by": following.id, "valid_until": following.occurred_at}
    fields = {"content_type": holder.content_type} | fields | ended
    memory = writer.create(writer.draft(id=memory_id, namespace=holder.namespace, **fields))
    writer.supersede(before, memory)
    warning = (
        f"It was filed as history, since #{holder.id} holds that key and occurred later. "
        f"If #{holder.id} is wrong, save again with supersedes=[{holder.id}]."
    )
    return _result(memory, "saved", [warning]) | {"superseded": [earlier.id for earlier in before]}


def _is_repeat(existing: Memory, key: str | None, targets: Sequence[Memory], supersedes: Sequence[int]) -> bool:
    """True if the save would supersede nothing: a client whose reply was lost sends the same save again."""
    if key and existing.key not in (None, key):
        return False
    return all(
        target.superseded_by == existing.id or (target.id == existing.id and target.id not in supersedes)
        for target in targets
    )


def _merge(writer: Writer, existing: Memory, fields: dict[str, Any], may_write: bool) -> Result:
    """New tags and a first key are taken over. The reply names whatever else differed, since that was not."""
    if may_write:
        tags = field_rules.merge_tags(existing.tags, fields.get("tags", ()))
        existing = writer.change(existing, "update", tags=tags, key=existing.key or fields.get("key"))
    differing = [name for name, value in fields.items() if name != "tags" and getattr(existing, name) != value]
    if {tag.casefold() for tag in fields.get("tags", ())} - {tag.casefold() for tag in existing.tags}:
        differing.append("tags")
    warnings = [f"#{existing.id} keeps its own {', '.join(differing)}. To change that, use memory_update."]
    return _result(existing, "duplicate", warnings if differing else [])


def _result(memory: Memory, status: str, warnings: list[str]) -> Result:
    return {
        "id": memory.id,
        "revision": memory.revision,
        "namespace": memory.namespace,
        "status": status,
        "warnings": warnings,
    }
