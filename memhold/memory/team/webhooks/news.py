"""What a webhook may be told, and what of that is new to it.

No write to a vault does any work for webhooks. They look for news themselves, and keep their place in the accounts.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from memhold.auth.access import private_root
from memhold.auth.context import Context
from memhold.clock import to_datetime
from memhold.periods import zone
from memhold.schemas.names import matches
from memhold.schemas.webhooks import KINDS, Event, Kind, MessageType
from memhold.storage.accounts import agents, webhooks
from memhold.storage.accounts.webhooks import Delivery, Webhook
from memhold.storage.interface import Tx
from memhold.storage.records import Tenant, new_id
from memhold.storage.vault import counters, namespaces, new_decisions, note_checks, pairs, proposals

ITEMS_NAMED = 20
# With this many undelivered, news waits where it is, and goes in fewer messages once the receiver is back.
MOST_PENDING = 20
MOST_TRACKED = 5000
_DIGEST_HOUR = 9


@dataclass(frozen=True)
class ChosenNamespaces:
    """One read of the vault, with the names that a webhook may be told of."""

    tx: Tx
    names: list[str]
    now: float

    def open_items(self, kind: Kind) -> list[list[int]]:
        """The waiting proposals, standing conflicts or stale notes, newest first."""
        if kind == "proposal":
            waiting = reversed(proposals.waiting(self.tx))
            return [[one.id] for one in waiting if one.namespace in self.names][:MOST_TRACKED]
        if kind == "conflict":
            return list(map(list, pairs.standing(self.tx, "conflict", self.names, self.names, self.now, MOST_TRACKED)))
        return [[memory_id] for memory_id in note_checks.stale(self.tx, self.names, self.now)[:MOST_TRACKED]]

    def place(self, events: list[Event]) -> dict[str, Any]:
        """A webhook's `seen`, once it has been told of all that is here."""
        tracked: dict[str, Any] = {
            kind: self.open_items(kind) for kind in KINDS if kind in events and kind != "decision"
        }
        return {"seq": counters.current(self.tx, "seq"), **tracked}


@contextmanager
def reading(context: Context, tenant_id: str, patterns: list[str]) -> Iterator[ChosenNamespaces]:
    """Everything that is sent is read through this, which leaves out every private namespace."""
    with context.store.vault(tenant_id).read() as tx:
        known = sorted({*namespaces.names(tx), *proposals.namespaces(tx)})
        with context.store.accounts.read() as accounts:
            bots = frozenset(agents.bot_names(accounts, tenant_id))
        chosen = [name for name in known if any(matches(pattern, name) for pattern in patterns)]
        yield ChosenNamespaces(tx, [name for name in chosen if not private_root(name, bots)], context.clock())


def collect(context: Context, webhook: Webhook, tenant: Tenant) -> None:
    """Queues one message for each kind of news, and the digest if it is due. Its place moves in the same write."""
    with reading(context, tenant.id, webhook.namespaces) as chosen:
        seen, now = chosen.place(webhook.events), chosen.now
        found = {kind: _new_items(chosen, kind, webhook.seen, seen) for kind in KINDS if kind in webhook.events}
    queued = [new_delivery(webhook, kind, items, now) for kind, items in found.items() if items]
    digest_at = webhook.digest_at
    if "digest" in webhook.events and now >= digest_at:
        queued.append(new_delivery(webhook, "digest", [], now))
        digest_at = next_digest(tenant, now)
    if not queued and seen == webhook.seen:
        return
    with context.store.accounts.write(lazy=not queued) as tx:
        # Another node may have been first, or an admin may have changed the webhook.
        if webhooks.get(tx, webhook.id) == webhook and len(webhooks.pending(tx, webhook.id)) < MOST_PENDING:
            webhooks.change(tx, webhook.id, seen=seen, digest_at=digest_at)
            for delivery in queued:
                webhooks.enqueue(tx, delivery)


def _new_items(chosen: ChosenNamespaces, kind: Kind, before: dict[str, Any], after: dict[str, Any]) -> list[list[int]]:
    if kind == "decision":
        return [[found] for found in new_decisions.since(chosen.tx, chosen.names, "seq", before["seq"], chosen.now)]
    told = set(map(tuple, before.get(kind, ())))
    return [ids for ids in after[kind] if tuple(ids) not in told]


def new_delivery(webhook: Webhook, event: MessageType, items: list[list[int]], now: float) -> Delivery:
    return Delivery(new_id("msg"), webhook.id, event, items[:ITEMS_NAMED], len(items), now, "pending", 0, now, "")


def next_digest(tenant: Tenant, now: float) -> float:
    """The coming Monday morning, in the team's time zone."""
    local = to_datetime(now).astimezone(zone(tenant.policy.time_zone))
    monday = local.replace(hour=_DIGEST_HOUR, minute=0, second=0, microsecond=0) - timedelta(days=local.weekday())
    return (monday if monday.timestamp() > now else monday + timedelta(days=7)).timestamp()
