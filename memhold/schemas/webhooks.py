"""Webhooks, their deliveries, and the message that a receiver gets. See docs/webhooks.md."""

from typing import Annotated, Literal, get_args

from pydantic import BeforeValidator, Field, StringConstraints

from memhold.schemas.accounts import InTenant
from memhold.schemas.base import DATA_NOTICE, Label, Omitted, Reply, as_list
from memhold.schemas.names import Patterns

Kind = Literal["proposal", "conflict", "stale", "decision"]
Event = Literal[Kind, "digest"]
MessageType = Literal[Event, "test"]
Format = Literal["json", "slack"]
DeliveryStatus = Literal["pending", "delivered", "failed", "skipped"]
Events = Annotated[tuple[Event, ...], Field(min_length=1, max_length=10), BeforeValidator(as_list)]

KINDS: tuple[Kind, ...] = get_args(Kind)
EVENTS: tuple[Event, ...] = get_args(Event)


class NewWebhook(InTenant):
    url: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2048)]
    namespaces: Annotated[Patterns, Field(description="No private namespace is ever sent")]
    events: Events = EVENTS
    format: Annotated[Format | None, Field(description="Default: slack for hooks.slack.com, and else json")] = None
    label: Label = ""


class WebhookId(InTenant):
    id: Label


class WebhookChange(WebhookId):
    namespaces: Patterns | None = None
    events: Events | None = None


class WebhookTest(WebhookId):
    digest: Annotated[bool, Field(description="Send the digest of the past week, in place of a test message")] = False


class DeliveryView(Reply):
    """`outcome` is that of the last attempt. `items` counts what it told of, and is 0 for a digest or a test."""

    id: str
    event: MessageType
    items: int
    status: DeliveryStatus
    attempts: int
    outcome: str
    created_at: str
    next_attempt_at: str | None


class WebhookView(Reply):
    """Only the host of the address is shown, since the rest may be a secret."""

    id: str
    label: str
    host: str
    format: Format
    namespaces: list[str]
    events: list[Event]
    created_by: str
    created_at: str
    next_digest_at: str | None
    deliveries: list[DeliveryView]


class CreatedWebhook(WebhookView):
    """The secret is shown only here."""

    secret: str


class WebhookList(Reply):
    webhooks: list[WebhookView]


class WebhookChanged(WebhookView):
    warnings: list[str]


class Item(Reply):
    """A memory or a proposal. `other` is a conflict's second memory, and `reason` why a note is stale."""

    id: int
    title: str
    namespace: str
    author: str
    url: str
    action: Omitted[str] = None
    reason: Omitted[str] = None
    other: "Omitted[Item]" = None


class ItemGroup(Reply):
    """`items` has the first few of `total`."""

    kind: Kind
    total: int
    url: str
    items: list[Item]


class MessageData(Reply):
    version: int = 1
    team: str
    notice: str = DATA_NOTICE
    groups: list[ItemGroup]


class Message(Reply):
    type: MessageType
    timestamp: str
    data: MessageData
