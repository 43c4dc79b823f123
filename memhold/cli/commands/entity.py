from typing import Any

import click

from memhold.cli.layout import table
from memhold.cli.memories import listed
from memhold.cli.session import Session, remote

_NAMESPACES = click.option("-n", "--namespace", help="A name or a pattern. Default: all that you may read.")


@click.group("entity")
def command() -> None:
    """People, services, files and tickets, and their aliases."""


@command.command("list")
@_NAMESPACES
@click.option("--kind", help="Such as person, service, file or ticket.")
@click.option("--limit", type=int, help="Default: 50, and at most 100.")
@remote
def listing(session: Session, **arguments: Any) -> None:
    """List the entities that have a card, then those named in recent memories."""
    reply = session.request("GET", "/entities", **arguments)
    text = table(reply["entities"], "name", "kind", "memories", "aliases", empty="No entities.")
    more = reply["total"] - len(reply["entities"])
    session.show(reply, text + (f"\n{more} more: raise --limit, or narrow with --kind." if more else ""))


@command.command()
@click.argument("name")
@_NAMESPACES
@click.option("--limit", type=int, help="Default: 20, and at most 100.")
@remote
def show(session: Session, **arguments: Any) -> None:
    """Show what is known now about NAME, under any of its aliases."""
    page = session.request("GET", "/entities/page", **arguments)
    parts = [page["name"] + (f" ({page['kind']})" if page["kind"] else "")]
    parts[0] += f", also known as {', '.join(page['aliases'])}" if page["aliases"] else ""
    parts.append(listed(page["results"], empty="No current memory names it."))
    if page["total"] > len(page["results"]):
        parts.append(f"{page['total']} in all. To search them: memhold search --entity NAME QUERY")
    parts += [f"Named beside it: {', '.join(page['related'])}"] if page["related"] else []
    session.show(page, "\n\n".join(parts))


@command.command("set")
@click.argument("name")
@click.option("--alias", "aliases", multiple=True, help="Another name for it; may be repeated.")
@click.option("--kind", help="Such as person, service, file or ticket.")
@click.option("--about", help="A short description.")
@click.option("-n", "--namespace", help="Whoever may read there gets the aliases. Default: your private one.")
@remote
def define(session: Session, **arguments: Any) -> None:
    """Write NAME's card, replacing the last. The card is a memory: `memhold forget ID` removes it."""
    card = session.request("PUT", "/entities", **arguments)
    done = {"saved": "Saved", "proposed": "Proposed"}.get(card["status"], "Kept")
    session.show(card, f"{done} the card for {arguments['name']} as #{card['id']} in {card['namespace']}.")
