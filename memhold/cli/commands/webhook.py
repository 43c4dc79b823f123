from typing import Any

import click

from memhold.cli.layout import table
from memhold.cli.session import Reply, Session, managing, segment, text_argument
from memhold.errors import Unavailable
from memhold.schemas.webhooks import EVENTS, CreatedWebhook, DeliveryView, WebhookList

_namespaces = click.option("-n", "--namespace", "namespaces", multiple=True, help="A name or a pattern; repeatable.")
_events = click.option("--event", "events", type=click.Choice(EVENTS), multiple=True, help="What to send; repeatable.")


@click.group("webhook")
def command() -> None:
    """Tell Slack or a program of proposals, conflicts, stale notes and decisions."""


@command.command()
@click.argument("address")
@_namespaces
@_events
@click.option("--format", type=click.Choice(["json", "slack"]), help="Default: slack for hooks.slack.com, else json.")
@click.option("--label", help="A note to tell webhooks apart.")
@managing
def add(session: Session, address: str, namespaces: tuple[str, ...], events: tuple[str, ...], **arguments: Any) -> None:
    """Add a webhook for some namespaces, by default with every event. ADDRESS may be - for standard input."""
    chosen = {"namespaces": namespaces or None, "events": events or None}
    made = CreatedWebhook.model_validate(
        session.request("POST", "/webhooks", url=text_argument(address), **chosen, **arguments)
    )
    session.show(made.as_json(), f"Added {made.id}. Its signing secret is not shown again:\n{made.secret}")


@command.command("list")
@managing
def listing(session: Session) -> None:
    """List the webhooks, each with its latest deliveries."""
    found = WebhookList.model_validate(session.request("GET", "/webhooks"))
    columns = ("id", "created_at", "event", "status", "attempts", "outcome")
    parts = [
        f"{one.id}: {', '.join(one.events)} in {', '.join(one.namespaces)}, to {one.host} as {one.format}\n"
        + table([delivery.as_json() for delivery in one.deliveries[:10]], *columns, empty="Nothing was sent yet.")
        for one in found.webhooks
    ]
    session.show(found.as_json(), "\n\n".join(parts) or "No webhooks.")


@command.command("set")
@click.argument("webhook_id", metavar="ID")
@_namespaces
@_events
@managing
def change(session: Session, webhook_id: str, namespaces: tuple[str, ...], events: tuple[str, ...]) -> None:
    """Replace a webhook's namespaces or events."""
    chosen = {"namespaces": namespaces or None, "events": events or None}
    session.show(session.request("PATCH", f"/webhooks/{segment(webhook_id)}", **chosen), f"Changed {webhook_id}.")


@command.command("test")
@click.argument("webhook_id", metavar="ID")
@click.option("--digest", is_flag=True, help="Send the digest of the past week.")
@managing
def send_test(session: Session, webhook_id: str, digest: bool) -> None:
    """Send a test message now."""
    _show_attempt(session, session.request("POST", f"/webhooks/{segment(webhook_id)}/test", digest=digest))


@command.command()
@click.argument("delivery_id", metavar="DELIVERY")
@managing
def retry(session: Session, delivery_id: str) -> None:
    """Try a failed or waiting delivery again now."""
    _show_attempt(session, session.request("POST", f"/deliveries/{segment(delivery_id)}/retry"))


@command.command()
@click.argument("webhook_id", metavar="ID")
@managing
def remove(session: Session, webhook_id: str) -> None:
    """Remove a webhook, with what it has not yet delivered."""
    session.show(session.request("DELETE", f"/webhooks/{segment(webhook_id)}"), f"Removed {webhook_id}.")


def _show_attempt(session: Session, reply: Reply) -> None:
    delivery = DeliveryView.model_validate(reply)
    if delivery.status in ("pending", "failed"):
        raise Unavailable(f"{delivery.id} was not delivered. {delivery.outcome}")
    session.show(reply, f"{delivery.status.capitalize()}. {delivery.outcome}")
