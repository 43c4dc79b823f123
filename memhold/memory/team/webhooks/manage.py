"""Adding, changing, trying and removing webhooks: for a tenant's admins."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from memhold.auth.access import private_root
from memhold.auth.context import Context
from memhold.auth.manage.transaction import AdminTransaction, await_replication, changing, viewing
from memhold.auth.manage.users import require_lasting
from memhold.auth.principals import Actor
from memhold.clock import iso
from memhold.errors import Conflict, Invalid, NotFound, QuotaExceeded
from memhold.memory.team.webhooks import news, sending
from memhold.outbound import FetchFailed
from memhold.schemas.accounts import InTenant, Removed
from memhold.schemas.names import example_of
from memhold.schemas.webhooks import (
    EVENTS,
    CreatedWebhook,
    DeliveryView,
    NewWebhook,
    WebhookChange,
    WebhookChanged,
    WebhookId,
    WebhookList,
    WebhookTest,
    WebhookView,
)
from memhold.storage.accounts import agents, webhooks
from memhold.storage.accounts.webhooks import Delivery, Webhook
from memhold.storage.records import new_id

MOST_WEBHOOKS = 10
_SLACK_HOSTS = ("hooks.slack.com", "hooks.slack-gov.com")


def add(context: Context, actor: Actor, request: NewWebhook) -> CreatedWebhook:
    """It is told only of what happens from now on. The digest covers what is open already."""
    with viewing(context, actor, request.tenant) as admin:
        admin.require_admin("add webhooks")
        patterns = _shared_only(admin, request.namespaces)
    try:
        context.outbound.check_host(request.url)
    except FetchFailed as error:
        raise Invalid(
            f"`url` cannot be used: {error.message}. The operator can allow a private host in MEMHOLD_TRUSTED_HOSTS."
        ) from None
    events = [event for event in EVENTS if event in request.events]
    with news.reading(context, admin.tenant.id, patterns) as chosen:
        seen = chosen.place(events)
    webhook_id, secret, host = new_id("w"), sending.new_secret(), urlsplit(request.url).hostname or ""
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("add webhooks")
        require_lasting(admin, "a webhook")
        if len(webhooks.of_tenant(admin.tx, admin.tenant.id)) >= MOST_WEBHOOKS:
            raise QuotaExceeded(f"A team has at most {MOST_WEBHOOKS} webhooks. Remove one.")
        webhook = Webhook(
            id=webhook_id,
            tenant_id=admin.tenant.id,
            label=request.label,
            format=request.format or ("slack" if host in _SLACK_HOSTS else "json"),
            host=host,
            sealed_url=context.sealer.seal(request.url, sending.purpose("url", webhook_id)),
            sealed_secret=context.sealer.seal(secret, sending.purpose("secret", webhook_id)),
            namespaces=patterns,
            events=events,
            seen=seen,
            digest_at=news.next_digest(admin.tenant, admin.now),
            created_by=admin.actor.author.name,
            created_at=admin.now,
        )
        webhooks.insert(admin.tx, webhook)
        admin.record("webhook.add", webhook.id, host=host, namespaces=patterns)
        return CreatedWebhook(**dict(_view(admin, webhook)), secret=secret)


def listing(context: Context, actor: Actor, request: InTenant) -> WebhookList:
    with viewing(context, actor, request.tenant) as admin:
        admin.require_admin("see its webhooks")
        return WebhookList(webhooks=[_view(admin, one) for one in webhooks.of_tenant(admin.tx, admin.tenant.id)])


def change(context: Context, actor: Actor, request: WebhookChange) -> WebhookChanged:
    """As with a new webhook, what is already in newly chosen namespaces is not announced."""
    with viewing(context, actor, request.tenant) as admin:
        old = _own(admin, request.id)
        patterns = _shared_only(admin, request.namespaces) if request.namespaces else old.namespaces
    events = [event for event in EVENTS if event in (request.events or old.events)]
    news.collect(context, old, admin.tenant)
    with news.reading(context, admin.tenant.id, patterns) as chosen:
        seen = chosen.place(events)
    with changing(context, actor, request.tenant) as admin:
        _own(admin, request.id)
        require_lasting(admin, "a webhook")
        digest_at = news.next_digest(admin.tenant, admin.now)
        webhooks.change(admin.tx, old.id, namespaces=patterns, events=events, seen=seen, digest_at=digest_at)
        admin.record("webhook.change", old.id, namespaces=patterns)
        view = _view(admin, _own(admin, old.id))
    return WebhookChanged(**dict(view), warnings=await_replication(context))


def remove(context: Context, actor: Actor, request: WebhookId) -> Removed:
    with changing(context, actor, request.tenant) as admin:
        webhook = _own(admin, request.id)
        webhooks.delete(admin.tx, webhook.id)
        admin.record("webhook.remove", webhook.id, host=webhook.host)
    return Removed(name=webhook.label or webhook.host, warnings=await_replication(context))


def send_test(context: Context, actor: Actor, request: WebhookTest) -> DeliveryView:
    """Waits for the first attempt."""
    with changing(context, actor, request.tenant) as admin:
        webhook = _own(admin, request.id)
        if request.digest and len(webhooks.pending(admin.tx, webhook.id)) >= news.MOST_PENDING:
            raise Conflict("Too many messages are waiting for this receiver already. Send a test, to see why.")
        delivery = news.new_delivery(webhook, "digest" if request.digest else "test", [], admin.now)
        webhooks.enqueue(admin.tx, delivery)
    return _attempted(context, delivery)


def send_again(context: Context, actor: Actor, request: WebhookId) -> DeliveryView:
    """`id` is a delivery's. One that had failed gets one more attempt, and a pending one is tried at once."""
    with changing(context, actor, request.tenant) as admin:
        admin.require_admin("manage its webhooks")
        delivery = webhooks.delivery(admin.tx, request.id)
        webhook = webhooks.get(admin.tx, delivery.webhook_id) if delivery else None
        if delivery is None or webhook is None or webhook.tenant_id != admin.tenant.id:
            raise NotFound(f"{admin.tenant.name} has no such delivery. See `memhold webhook list`.")
        if delivery.status not in ("failed", "pending"):
            raise Conflict(f"That message was {delivery.status}, so there is nothing to send again.")
        webhooks.change_delivery(admin.tx, delivery.id, status="pending", next_at=admin.now)
    return _attempted(context, delivery)


def _attempted(context: Context, delivery: Delivery) -> DeliveryView:
    sending.attempt(context, delivery.id)
    with context.store.accounts.read() as tx:
        return _delivery_view(webhooks.delivery(tx, delivery.id) or delivery)


def _own(admin: AdminTransaction, webhook_id: str) -> Webhook:
    admin.require_admin("manage its webhooks")
    webhook = webhooks.get(admin.tx, webhook_id)
    if webhook is None or webhook.tenant_id != admin.tenant.id:
        raise NotFound(f"{admin.tenant.name} has no such webhook. See `memhold webhook list`.")
    return webhook


def _shared_only(admin: AdminTransaction, patterns: Iterable[str]) -> list[str]:
    """Refuses a pattern that can only mean private namespaces. Wider ones, such as `*`, just never match those."""
    bots = frozenset(agents.bot_names(admin.tx, admin.tenant.id))
    for pattern in patterns:
        if private_root(example_of(pattern) if pattern.startswith("users/") else pattern, bots):
            raise Invalid(f"{pattern} is private, and private namespaces are never sent.")
    return list(dict.fromkeys(patterns))


def _view(admin: AdminTransaction, webhook: Webhook) -> WebhookView:
    return WebhookView(
        id=webhook.id,
        label=webhook.label,
        host=webhook.host,
        format=webhook.format,
        namespaces=webhook.namespaces,
        events=webhook.events,
        created_by=webhook.created_by,
        created_at=iso(webhook.created_at),
        next_digest_at=iso(webhook.digest_at) if "digest" in webhook.events else None,
        deliveries=[_delivery_view(one) for one in webhooks.deliveries(admin.tx, webhook.id)],
    )


def _delivery_view(delivery: Delivery) -> DeliveryView:
    return DeliveryView(
        id=delivery.id,
        event=delivery.event,
        items=delivery.total,
        status=delivery.status,
        attempts=delivery.attempts,
        outcome=delivery.outcome,
        created_at=iso(delivery.created_at),
        next_attempt_at=iso(delivery.next_at) if delivery.status == "pending" else None,
    )
