from typing import Any

import click

from memhold.cli.layout import table
from memhold.cli.session import Reply, Session, remote


def _render(result: Reply) -> str:
    rows = table(result["results"], "via", "direction", "relation", "id", "title", empty="Nothing is linked to it.")
    return rows + ("\nThere are more: raise --limit." if result["more"] else "")


@click.command("related")
@click.argument("id")
@click.option("--depth", type=int, help="How many links to follow, 1 to 3.")
@click.option("--limit", type=int, help="Default: 20.")
@remote
def command(session: Session, **arguments: Any) -> None:
    """List the memories linked to one."""
    session.tool("memory_related", _render, **arguments)
