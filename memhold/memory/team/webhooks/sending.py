"""One attempt at a delivery, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
import secrets

from memhold.auth.context import Context
from memhold.clock import DAY
from memhold.errors import Unavailable
from memhold.memory.team.webhooks import messages, slack
from memhold.outbound import FetchFailed, Response
from memhold.schemas.webhooks import DeliveryStatus
from memhold.storage.accounts import tenants, webhooks
from memhold.storage.accounts.webhooks import Delivery, Webhook
from memhold.storage.records import Tenant

# The pause after each failed attempt. The first is longer than an attempt can take.
RETRY_SECONDS = (30, 120, 600, 3600, 4 * 3600, 12 * 3600, DAY)
_SECRET_PREFIX = "whsec_"


def new_secret() -> str:
    return _SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def purpose(part: str, webhook_id: str) -> str:
    """What a webhook's `url` or `secret` is sealed for."""
    return f"webhook-{part} {webhook_id}"


def attempt(context: Context, delivery_id: str) -> None:
    """Does nothing unless the delivery is due.

    The next attempt is booked before this one is made. That keeps other nodes away, and survives a crash.
    """
    with context.store.accounts.write() as tx:
        now, delivery = context.clock(), webhooks.delivery(tx, delivery_id)
        if delivery is None or not is_due(delivery, now):
            return
        webhook = webhooks.get(tx, delivery.webhook_id)
        tenant = tenants.get(tx, webhook.tenant_id) if webhook else None
        if webhook is None or tenant is None or tenant.suspended:
            return
        next_at = now + RETRY_SECONDS[min(delivery.attempts, len(RETRY_SECONDS) - 1)]
        webhooks.change_delivery(tx, delivery.id, attempts=delivery.attempts + 1, next_at=next_at)
    status, outcome, wait = _send(context, tenant, webhook, delivery)
    if status == "pending" and (delivery.attempts >= len(RETRY_SECONDS) or delivery.event == "test"):
        status = "failed"
    with context.store.accounts.write() as tx:
        webhooks.change_delivery(tx, delivery.id, status=status, outcome=outcome, next_at=max(next_at, now + wait))


def is_due(delivery: Delivery, now: float) -> bool:
    """One that lies further ahead than any pause was booked by a clock that has since been set back."""
    return delivery.status == "pending" and not 0 < delivery.next_at - now <= 2 * DAY


def _send(context: Context, tenant: Tenant, webhook: Webhook, delivery: Delivery) -> tuple[DeliveryStatus, str, float]:
    """The new status, the words for it, and how long the receiver asks us to wait. Its own words are never read."""
    try:
        message = messages.build(context, tenant, webhook, delivery)
        if message is None:
            return "skipped", "What it told of was settled, removed or moved meanwhile.", 0
        body = json.dumps(slack.payload(message) if webhook.format == "slack" else message.as_json()).encode()
        url = context.sealer.unseal(webhook.sealed_url, purpose("url", webhook.id))
        secret = context.sealer.unseal(webhook.sealed_secret, purpose("secret", webhook.id))
        headers = _signed(secret, delivery.id, int(context.clock()), body)
        response = context.outbound.request("POST", url, headers, body, most_bytes=0)
    except FetchFailed as error:
        return "pending", f"It was not sent: {error.message}.", 0
    except Unavailable as error:
        return "pending", error.message, 0
    outcome = f"The receiver answered HTTP {response.status}."
    if 200 <= response.status < 300:
        return "delivered", outcome, 0
    return "failed" if response.status == 410 else "pending", outcome, _retry_after(response)


def _signed(secret: str, message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    key = base64.b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _retry_after(response: Response) -> float:
    seconds = response.headers.get("retry-after", "").strip()
    return min(float(seconds), DAY) if seconds.isascii() and seconds.isdigit() else 0
