from typing import Any

import click

from memhold.cli.layout import table
from memhold.cli.session import Session, managing, segment


@click.group("key")
def command() -> None:
    """Bearer keys, and clients connected by sign-in."""


@command.command()
@click.argument("agent")
@click.option("--user", help="Whose agent a new one is. Default: an admin makes a bot, a member their own.")
@click.option("--read-only", is_flag=True, help="The key changes nothing.")
@click.option("--manage", is_flag=True, help="The key may manage what its user may.")
@click.option("--namespace", "namespaces", multiple=True, help="Limit the key to this pattern; may be repeated.")
@click.option("--expires", metavar="WHEN", help="A duration (90d) or a time. Default: never.")
@click.option("--label", help="A note to tell keys apart.")
@click.option("--write-in", multiple=True, metavar="NAMESPACE", help="A new bot writes only here; may be repeated.")
@managing
def create(session: Session, namespaces: tuple[str, ...], write_in: tuple[str, ...], **arguments: Any) -> None:
    """Create a key, and its agent if that is new. The key is shown once."""
    key = session.request("POST", "/keys", namespaces=namespaces or None, write_in=write_in or None, **arguments)
    whose = f"{key['user']}'s agent" if key["user"] else "the bot"
    until = f", until {key['expires_at']}" if key["expires_at"] else ""
    session.show(key, f"Key {key['id']} for {whose} {key['agent']}{until}. It is not shown again:\n{key['token']}")


@command.command("list")
@click.option("--agent", help="Only this agent's.")
@click.option("--all", "include_ended", is_flag=True, help="Also revoked and expired ones.")
@managing
def listing(session: Session, **arguments: Any) -> None:
    """List keys and connected clients, with their last use."""
    reply = session.request("GET", "/keys", **arguments)
    rows = [
        key | {"limits": [*(flag for flag in ("read_only", "manage") if key[flag]), *(key["namespaces"] or ())]}
        for key in reply["keys"]
    ]
    columns = ("id", "agent", "user", "kind", "label", "status", "limits", "expires_at", "last_used_at")
    session.show(reply, table(rows, *columns, empty="No keys."))


@command.command()
@click.argument("id")
@managing
def revoke(session: Session, id: str) -> None:
    """Revoke a key or a connected client. It fails from its very next request."""
    session.show(session.request("DELETE", f"/keys/{segment(id)}"), f"Revoked {id}.")
