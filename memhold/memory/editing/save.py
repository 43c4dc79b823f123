"""Saving a memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import Any, Literal

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Unavailable
from memhold.memory.conflicts import hints, proposed
from memhold.memory.conflicts.related import related_to
from memhold.memory.core import fields as field_rules
from memhold.memory.core.projects import new_project_warnings
from memhold.memory.core.receipts import keep_receipt, writing_once
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find
from memhold.memory.core.writer import Writer
from memhold.memory.editing import quality
from memhold.memory.editing.proposing import propose
from memhold.memory.editing.supersession import (
    common_namespace,
    inherited,
    overtaken,
    place_in_history,
    require_current,
)
from memhold.schemas.editing import SaveReply, SaveRequest, UpdateReply
from memhold.schemas.fields import METADATA_BYTES, MOST_FILES, MOST_METADATA_KEYS, Are, fields_that, tag_key
from memhold.storage.records import Memory
from memhold.storage.vault import memories, standing
from memhold.storage.vault.pairs import Brief


def save(services: Services, principal: Principal, request: SaveRequest) -> SaveReply:
    fields, warnings = _fields(services, principal, request)
    with writing_once(services, principal, SaveReply) as writer:
        warnings += new_project_warnings(writer.tx, principal, request.namespace)
        reply = store(writer, fields, request.namespace, request.supersedes, for_review=request.propose)
        keep_receipt(writer, reply)
    reply.warnings[:0] = warnings
    with _only_warning(reply):
        _advise(services, principal, request, fields, reply)
        if reply.status == "proposed":
            proposed.remember(services, principal, reply)
    return reply


def _advise(
    services: Services, principal: Principal, request: SaveRequest, fields: dict[str, Any], reply: SaveReply
) -> None:
    """Adds what the caller should look at: conflicts, standing memories on its subject, and why it is a poor memory."""
    title, content, is_handoff = fields["title"], fields["content"], request.content_type == "handoff"
    meant_to_pass = is_handoff or bool(request.expires_at or request.key)
    if reply.status != "duplicate" and not request.condense:
        reply.warnings += quality.wording_warnings(title, content, meant_to_pass=meant_to_pass)
    memory: int | Brief = reply.id
    if reply.status == "proposed":  # it is not stored, so its text has to be given
        memory = hints.proposed(services, principal, reply.id, reply.namespace, title, content)
    if not (around := hints.surroundings(services, principal, memory)):
        return
    reply.conflicts = hints.conflicts_of(services, principal, around)
    if reply.status == "saved" and not meant_to_pass:
        reply.warnings += quality.repeat_warnings(around.subject, around.alike, [hint.id for hint in reply.conflicts])
    # Nobody reads the reply to what a hook captured without asking the agent.
    is_unread = "captured" in request.tags and "asked" not in request.tags
    if not (is_handoff or is_unread):
        found = related_to(
            services, principal, around, request.tags, is_standing=request.content_type in standing.TYPES
        )
        reply.related = [other for other in found if other.id not in request.supersedes]


def add_conflicts(services: Services, principal: Principal, reply: UpdateReply) -> None:
    reply.conflicts = []
    with _only_warning(reply):
        if around := hints.surroundings(services, principal, reply.id):
            reply.conflicts = hints.conflicts_of(services, principal, around)


@contextmanager
def _only_warning(reply: SaveReply | UpdateReply) -> Iterator[None]:
    """The change is on disk already, so a fault after it does not fail the call."""
    try:
        yield
    except Unavailable as error:
        reply.warnings.append(
            f"It was not checked for conflicts: {error.message} Try memory_check_contradictions later."
        )


def _fields(services: Services, principal: Principal, request: SaveRequest) -> tuple[dict[str, Any], list[str]]:
    given = request.model_dump(exclude_none=True, include=set(fields_that(Are.GIVEN)) - {"namespace"})
    limit = field_rules.CONDENSE_BYTES if request.condense else field_rules.CONTENT_BYTES
    fields = field_rules.read_times(given, services.clock(), principal.tenant.policy.time_zone)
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
    *,
    for_review: bool = False,
) -> SaveReply:
    """Saves, merges or proposes screened `fields`, as the caller's level allows."""
    tx, principal = writer.tx, writer.principal
    targets = [find(tx, principal, memory_id) for memory_id in dict.fromkeys(supersedes)]
    namespace = common_namespace(targets, namespace) or principal.home
    may_write = principal.require(namespace, Level.PROPOSE, "save") >= Level.WRITE and not for_review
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

    repeat = memories.live_repeat(tx, namespace, fields, writer.now)
    if repeat and not confirms and _is_repeat(repeat, key, targets, supersedes):
        return _merge(writer, repeat, fields, may_write)
    require_current(tx, principal, targets)
    if not may_write:
        proposal_id = propose(writer, "save", namespace, fields | {"supersedes": list(supersedes)})
        return SaveReply(id=proposal_id, revision=0, namespace=namespace, status="proposed")
    memory = writer.create(writer.draft(id=memory_id, namespace=namespace, **(inherited(targets) | fields)))
    writer.supersede(chain(targets, memories.each(tx, overtaken(tx, targets, memory.occurred_at))), memory)
    return _reply(memory, "saved", [], targets)


def _store_late(writer: Writer, fields: dict[str, Any], holder: Memory, memory_id: int | None) -> SaveReply:
    """A value that arrives after a newer one goes into the key's history, and leaves the newer one current."""
    before, following = place_in_history(writer.tx, holder, fields["occurred_at"])
    said = (fields["occurred_at"], fields.get("title", ""), fields["content"])
    for earlier in before:
        if earlier.state == "live" and (earlier.occurred_at, earlier.title, earlier.content) == said:
            return _reply(earlier, "duplicate", [f"It is history: #{holder.id} holds that key now."])
    ended = {"superseded_by": following.id, "valid_until": following.occurred_at}
    fields = {"content_type": holder.content_type} | fields | ended
    memory = writer.create(writer.draft(id=memory_id, namespace=holder.namespace, **fields))
    writer.supersede(before, memory)
    warning = (
        f"It was filed as history, since #{holder.id} holds that key and occurred later. "
        f"If #{holder.id} is wrong, save again with supersedes=[{holder.id}]."
    )
    return _reply(memory, "saved", [warning], before)


def _is_repeat(existing: Memory, key: str | None, targets: Sequence[Memory], supersedes: Sequence[int]) -> bool:
    """True if the save would supersede nothing: a client whose reply was lost sends the same save again."""
    if key and existing.key not in (None, key):
        return False
    return all(
        target.superseded_by == existing.id or (target.id == existing.id and target.id not in supersedes)
        for target in targets
    )


def _merge(writer: Writer, existing: Memory, fields: dict[str, Any], may_write: bool) -> SaveReply:
    """New tags, files and metadata, and a first key, are taken over. The reply names whatever else differed."""
    tags, files, metadata = fields.get("tags", ()), fields.get("files", ()), fields.get("metadata", {})
    if may_write and not existing.path:
        merged = existing.metadata | metadata
        fits = len(merged) <= MOST_METADATA_KEYS and memories.size_of({"metadata": merged}) <= METADATA_BYTES
        existing = writer.change(
            existing,
            "update",
            tags=field_rules.merge_tags(existing.tags, tags),
            files=tuple(dict.fromkeys(existing.files + files))[:MOST_FILES],
            metadata=merged if fits else existing.metadata,
            key=existing.key or fields.get("key"),
            stale=None,  # saying it again confirms it
        )
    left_out = {
        "tags": set(map(tag_key, tags)) - set(map(tag_key, existing.tags)),
        "files": set(files) - set(existing.files),
        "metadata": metadata.keys() - existing.metadata.keys(),
    }
    differing = [name for name, value in fields.items() if left_out.get(name, getattr(existing, name) != value)]
    warnings = [f"#{existing.id} keeps its own {', '.join(differing)}. To change that, use memory_update."]
    return _reply(existing, "duplicate", warnings if differing else [])


def _reply(
    memory: Memory,
    status: Literal["saved", "duplicate"],
    warnings: list[str],
    superseded: Sequence[Memory] | None = None,
) -> SaveReply:
    ids = None if superseded is None else [earlier.id for earlier in superseded]
    return SaveReply(
        id=memory.id,
        revision=memory.revision,
        namespace=memory.namespace,
        status=status,
        warnings=warnings,
        superseded=ids,
    )
