"""Reading and verifying the audit logs of a tenant: its vault's, and its part of the accounts'."""

import heapq
import re
from collections.abc import Sequence
from itertools import islice

from memhold.auth.access import Level
from memhold.auth.manage.transaction import viewing
from memhold.auth.principals import Actor, Operator, Principal
from memhold.clock import iso
from memhold.errors import Invalid
from memhold.memory.core.services import Services
from memhold.memory.core.visibility import acting_in, find_previews
from memhold.periods import period
from memhold.schemas.governance import AuditEntryView, AuditPage, AuditRequest, LogCheck, VerifyReply, VerifyRequest
from memhold.schemas.names import author_spellings, matches
from memhold.storage import audit
from memhold.storage.interface import Tx
from memhold.storage.records import AuditEntry


def entries(services: Services, actor: Actor, request: AuditRequest) -> AuditPage:
    """Newest first. Entries' numbers are not shown, since the gaps would count what the caller may not see."""
    principal = acting_in(services, actor, request.tenant)
    zone = principal.tenant.policy.time_zone
    since = period("since", request.since, services.clock(), zone).start if request.since else None
    until, skip = _position(request.cursor)

    def wanted(entry: AuditEntry) -> bool:
        placed = request.namespace is None or matches(request.namespace, entry.namespace or "")
        return placed and matches(request.action or "*", entry.action) and _sees(principal, entry)

    with services.vault(principal).read() as vault, services.store.accounts.read() as accounts:
        narrowed = {"target": request.target, "actions": request.action}
        actors: Sequence[str | None] = [None] if request.agent is None else author_spellings(request.agent)
        logs = [
            audit.newest(tx, principal.tenant.id, since=since, until=until, actor=name, **narrowed)
            for tx in ([vault, accounts] if principal.access.manages or principal.access.operator else [vault])
            for name in actors
        ]
        merged = filter(wanted, heapq.merge(*logs, key=lambda entry: -entry.at))
        seen = (entry for entry in merged if _link_visible(vault, principal, entry))
        found = list(islice(seen, skip, skip + request.limit + 1))
    page, cursor = found[: request.limit], None
    if len(found) > len(page):
        last = page[-1].at
        cursor = f"{round(last * 1000)}_{sum(entry.at == last for entry in page) + (skip if last == until else 0)}"
    return AuditPage(entries=[_view(entry) for entry in page], next_cursor=cursor)


def _position(cursor: str | None) -> tuple[float | None, int]:
    """The time of the last entry shown, and how many with that time have been."""
    if not cursor:
        return None, 0
    if found := re.fullmatch(r"(\d{1,16})_(\d{1,9})", cursor, re.ASCII):
        return int(found[1]) / 1000, int(found[2])
    raise Invalid("`cursor` is not one that this server gave out. Pass a page's `next_cursor`, or leave it out.")


def _sees(principal: Principal, entry: AuditEntry) -> bool:
    access = principal.access
    if access.operator:
        return True
    if entry.namespace is not None:
        # A proposal is unseen until it is approved.
        own = principal.wrote(entry.actor) or entry.detail.get("proposer") == principal.author.name
        unreviewed = entry.action.startswith("proposal.") and not own
        return principal.can(entry.namespace, Level.ADMIN if unreviewed else Level.READ)
    if (granted_on := entry.detail.get("on")) and access.is_private(granted_on):
        return access.owns(granted_on)
    return access.manages and (access.tenant_admin or principal.wrote(entry.actor))


def _link_visible(tx: Tx, principal: Principal, entry: AuditEntry) -> bool:
    if entry.action not in ("memory.link", "memory.unlink") or principal.access.operator:
        return True
    return bool(find_previews(tx, principal, [entry.detail["to"]]))


def _view(entry: AuditEntry) -> AuditEntryView:
    return AuditEntryView(
        at=iso(entry.at),
        actor=entry.actor.name,
        credential=entry.credential_id,
        action=entry.action,
        target=entry.target,
        namespace=entry.namespace,
        detail=entry.detail,
    )


def verify(services: Services, actor: Actor, request: VerifyRequest) -> VerifyReply:
    with viewing(services, actor, request.tenant) as scope:
        scope.require_admin("verify its audit log")
    logs, found = [], False
    for name, database in (("accounts", services.store.accounts), ("vault", services.store.vault(scope.tenant.id))):
        with database.read() as tx:
            log = LogCheck(log=name, problem=audit.first_break(tx))
            if isinstance(actor, Operator):
                log.entries, log.head = audit.head(tx)
            found = found or (request.expect is not None and audit.holds(tx, request.expect))
        logs.append(log)
    if request.expect and not found:
        logs.append(LogCheck(log="expected head", problem="it is in neither log: one was rewritten, or rewound"))
    return VerifyReply(ok=not any(log.problem for log in logs), logs=logs)
