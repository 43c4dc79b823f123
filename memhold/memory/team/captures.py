"""Where the hooks' captures go, and sharing those that stayed private.

A capture has the tag `captured`. A private one belongs to a project through its tag `project:NAME`.
"""

import secrets
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import get_args

from memhold.auth.access import Level
from memhold.auth.principals import Principal
from memhold.errors import Forbidden, Invalid, NotFound, QuotaExceeded
from memhold.memory.core import projects, views
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import find, reachable
from memhold.memory.core.writer import Writer, in_parts, writing
from memhold.memory.editing import update
from memhold.memory.editing.proposing import propose
from memhold.schemas.captures import (
    Capture,
    CapturesRequest,
    Destination,
    DestinationRequest,
    Kind,
    Outcome,
    PrivateCaptures,
    ShareReply,
    ShareRequest,
)
from memhold.schemas.fields import Are, fields_that
from memhold.storage.interface import Tx
from memhold.storage.records import Memory, Selection
from memhold.storage.vault import bulk_changes, captures, memories, proposals
from memhold.text.quoting import shorten

CAPTURED_TAG = "captured"
TEAM_KINDS: tuple[Kind, ...] = ("decision", "correction", "fix")
_KINDS_BY_TYPE: dict[str, Kind] = {
    "decision": "decision",
    "antipattern": "correction",
    "preference": "preference",
    "handoff": "handoff",
}
_SHOWN_CHARACTERS = 2000


def destination(services: Services, principal: Principal, request: DestinationRequest) -> Destination:
    """By the checkout's file, then the tenant's policy, and within the caller's rights."""
    policy, namespace = principal.tenant.policy, request.namespace
    wanted = policy.share if request.share is None else request.share
    level = principal.access.level(namespace)
    reviewed = level == Level.PROPOSE or (policy.propose if request.propose is None else request.propose)
    # A handoff is revised after every turn, which no reviewer could follow.
    shared = [kind for kind in get_args(Kind) if kind in wanted and not (reviewed and kind == "handoff")]
    source = "the team's policy" if request.share is None else ".memhold.toml"
    if wanted and level < Level.PROPOSE:
        shared, source = [], f"no right to save in {namespace}"
    if shared:
        verb = "proposed for review in" if reviewed else "shared with the team in"
        text = f"Captured {_listed(shared)} are {verb} {namespace} ({source}). The rest stay in {principal.home}."
    else:
        text = f"Captures stay private, in {principal.home} ({source}). `memhold share` offers them to {namespace}."
    return Destination(namespace=namespace, shared=shared, propose=reviewed and bool(shared), text=text)


def _listed(kinds: Sequence[str]) -> str:
    *others, last = ("fixes" if kind == "fix" else f"{kind}s" for kind in kinds)
    return f"{', '.join(others)} and {last}" if others else last


def private(services: Services, principal: Principal, request: CapturesRequest) -> PrivateCaptures:
    """The caller's own captures that their project lacks, last saved first."""
    now = services.clock()
    with services.vault(principal).read() as tx:
        found = list(islice(_unshared(tx, principal, request, now), request.limit + 1))
    page = found[: request.limit]
    return PrivateCaptures(captures=page, next_before_id=page[-1].id if len(found) > len(page) else None)


def _unshared(tx: Tx, principal: Principal, request: CapturesRequest, now: float) -> Iterator[Capture]:
    own = tuple(name for name in reachable(tx, principal) if _is_own(principal, name))
    tags = (CAPTURED_TAG, *([projects.TAG + request.project] if request.project else []))
    kinds = request.kinds or TEAM_KINDS
    waiting = (proposals.get(tx, proposal.id) for proposal in proposals.waiting(tx) if principal.wrote(proposal.author))
    offered = {proposal.target_id for proposal in waiting if proposal and proposal.action == "offer"}
    selection = Selection(namespaces=own, now=now, tags=tags)
    for memory in memories.each(tx, captures.ids_below(tx, selection, request.before_id)):
        namespace, kind = projects.tagged_namespace(memory), _kind(memory)
        is_open = namespace and kind in kinds and memory.id not in offered
        if namespace and is_open and not _shared_copy(tx, principal, memory, namespace, now):
            text = shorten(memory.content, _SHOWN_CHARACTERS)
            shortened = len(memory.content) > _SHOWN_CHARACTERS
            yield Capture(
                **dict(views.summary(memory, now, text)), kind=kind, destination=namespace, shortened=shortened
            )


def _is_own(principal: Principal, namespace: str) -> bool:
    return namespace == principal.home or principal.access.owns(namespace)


def _kind(memory: Memory) -> Kind:
    return _KINDS_BY_TYPE.get(memory.content_type, "correction" if "correction" in memory.tags else "fix")


def _shared_copy(tx: Tx, principal: Principal, memory: Memory, namespace: str, now: float) -> Memory | None:
    said = {"title": memory.title, "content": memory.content}
    return memories.live_repeat(tx, namespace, said, now) if principal.can(namespace, Level.READ) else None


def share(services: Services, principal: Principal, request: ShareRequest) -> ShareReply:
    """Moves each to its project, or offers a copy where the policy or the caller's level asks for a review."""
    batch, outcomes = f"share-{secrets.token_hex(6)}", []
    for part in in_parts(services.vault(principal), list(dict.fromkeys(request.ids))):
        with writing(services, principal, batch) as writer:
            for memory_id in part:
                try:
                    outcomes.append(_share_one(writer, memory_id))
                except (Forbidden, Invalid, NotFound, QuotaExceeded) as refusal:  # each is raised before any change
                    outcomes.append(Outcome(id=memory_id, status="skipped", detail=refusal.message))
            shared = sum(outcome.status == "shared" for outcome in outcomes[-len(part) :])
            bulk_changes.add(writer.tx, batch, writer.author, "share", shared, writer.now)
    moved = any(outcome.status == "shared" for outcome in outcomes)
    return ShareReply(outcomes=outcomes, batch=batch if moved else None)


def _share_one(writer: Writer, memory_id: int) -> Outcome:
    principal = writer.principal
    memory = find(writer.tx, principal, memory_id)
    namespace = projects.tagged_namespace(memory)
    if not (namespace and _is_own(principal, memory.namespace) and memory.live(writer.now)):
        raise Invalid(f"#{memory.id} is not a current private memory of yours with one tag project:NAME.")
    principal.require(memory.namespace, Level.WRITE, "give memories away")
    level = principal.require(namespace, Level.PROPOSE, "share memories")
    if copy := _shared_copy(writer.tx, principal, memory, namespace, writer.now):
        raise Invalid(f"{namespace} has it already, as #{copy.id}.")
    if level == Level.PROPOSE or principal.tenant.policy.propose:
        propose(writer, "offer", namespace, {name: getattr(memory, name) for name in fields_that(Are.OFFERED)}, memory)
        return Outcome(id=memory.id, status="proposed", detail=namespace)
    update.apply(writer, memory, "update", {"namespace": namespace})
    return Outcome(id=memory.id, status="shared", detail=namespace)
