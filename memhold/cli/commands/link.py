from typing import Any

import click

from memhold.cli.session import Session, remote


@click.command("link")
@click.argument("source_id")
@click.argument("target_id")
@click.option("--relation", help="A word such as supports, causes or part_of. Default: related.")
@click.option("--remove", is_flag=True, help="Remove the link.")
@remote
def command(session: Session, **arguments: Any) -> None:
    """Link two memories."""
    session.tool("memory_link", **arguments)
