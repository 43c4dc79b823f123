from typing import Any

import click

from memhold.cli import bulk
from memhold.cli.session import Session, remote


@click.command("move")
@click.option("--to", required=True, metavar="NAMESPACE", help="Where they go.")
@bulk.memory_options
@remote
def command(session: Session, to: str, **options: Any) -> None:
    """Move memories, by id or by filter, to another namespace."""
    bulk.run(session, "move", options, to=to)
