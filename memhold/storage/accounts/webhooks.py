"""Webhooks, and the queue and history of their deliveries."""

import json
from typing import Any, NamedTuple

from memhold.schemas.webhooks import DeliveryStatus, Event, Format, MessageType
from memhold.storage.interface import Row, Tx

HISTORY = 50


class Webhook(NamedTuple):
    id: str
    tenant_id: str
    label: str
    format: Format
    host: str
    sealed_url: str
    sealed_secret: str
    namespaces: list[str]
    events: list[Event]
    seen: dict[str, Any]
    digest_at: float  # when the next digest is due
    created_by: str
    created_at: float


class Delivery(NamedTuple):
    id: str
    webhook_id: str
    event: MessageType
    items: list[list[int]]  # the ids of the first few: one for each item, or two for a conflict
    total: int
    created_at: float
    status: DeliveryStatus
    attempts: int
    next_at: float
    outcome: str  # of the last attempt


_JSON = ("namespaces", "events", "seen", "items")
_WEBHOOKS = f"SELECT {', '.join(Webhook._fields)} FROM webhooks"
_DELIVERIES = f"SELECT {', '.join(Delivery._fields)} FROM webhook_deliveries"


def _decoded(names: tuple[str, ...], row: Row) -> list[Any]:
    return [json.loads(value) if name in _JSON else value for name, value in zip(names, row, strict=True)]


def _encoded(values: dict[str, Any]) -> dict[str, Any]:
    return {name: json.dumps(value) if name in _JSON else value for name, value in values.items()}


def _webhooks(tx: Tx, condition: str, *parameters: object) -> list[Webhook]:
    rows = tx.rows(f"{_WEBHOOKS} WHERE {condition} ORDER BY created_at, id", *parameters)
    return [Webhook._make(_decoded(Webhook._fields, row)) for row in rows]


def _deliveries(tx: Tx, rest: str, *parameters: object) -> list[Delivery]:
    return [Delivery._make(_decoded(Delivery._fields, row)) for row in tx.rows(f"{_DELIVERIES} {rest}", *parameters)]


def get(tx: Tx, webhook_id: str) -> Webhook | None:
    return next(iter(_webhooks(tx, "id = ?", webhook_id)), None)


def of_tenant(tx: Tx, tenant_id: str) -> list[Webhook]:
    return _webhooks(tx, "tenant_id = ?", tenant_id)


def active_ids(tx: Tx) -> list[str]:
    """Those of every tenant that is not suspended."""
    return tx.column("SELECT w.id FROM webhooks w JOIN tenants t ON t.id = w.tenant_id WHERE t.suspended = 0")


def insert(tx: Tx, webhook: Webhook) -> None:
    tx.insert("webhooks", _encoded(webhook._asdict()))


def change(tx: Tx, webhook_id: str, **values: Any) -> None:
    tx.update("webhooks", {"id": webhook_id}, _encoded(values))


def delete(tx: Tx, webhook_id: str) -> None:
    tx.execute("DELETE FROM webhooks WHERE id = ?", webhook_id)


def enqueue(tx: Tx, delivery: Delivery) -> None:
    """Also drops the finished ones beyond HISTORY."""
    tx.insert("webhook_deliveries", _encoded(delivery._asdict()))
    for old in [one for one in deliveries(tx, delivery.webhook_id) if one.status != "pending"][HISTORY:]:
        tx.execute("DELETE FROM webhook_deliveries WHERE id = ?", old.id)


def deliveries(tx: Tx, webhook_id: str) -> list[Delivery]:
    """Newest first."""
    return _deliveries(tx, "WHERE webhook_id = ? ORDER BY created_at DESC, id", webhook_id)


def delivery(tx: Tx, delivery_id: str) -> Delivery | None:
    return next(iter(_deliveries(tx, "WHERE id = ?", delivery_id)), None)


def pending(tx: Tx, webhook_id: str) -> list[Delivery]:
    """Oldest first."""
    return _deliveries(tx, "WHERE webhook_id = ? AND status = 'pending' ORDER BY created_at, id", webhook_id)


def change_delivery(tx: Tx, delivery_id: str, **values: Any) -> None:
    tx.update("webhook_deliveries", {"id": delivery_id}, values)
