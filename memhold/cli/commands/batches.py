from typing import Any

import click

from memhold.cli.layout import table
from memhold.cli.session import Session, remote


@click.command("batches")
@click.option("--action", help="Such as forget or move.")
@click.option("--limit", type=int, help="Default: 20, and at most 100.")
@click.option("--offset", type=int, help="How many newer ones to pass over.")
@remote
def command(session: Session, **arguments: Any) -> None:
    """List your bulk changes, each with the batch that undoes it."""
    reply = session.request("GET", "/bulk", **arguments)
    text = table(reply["changes"], "batch", "action", "count", "author", "at", "undone_by", empty="No bulk changes.")
    session.show(reply, text + (f"\n\n{reply['total']:,} in all." if reply["total"] > len(reply["changes"]) else ""))
