from typing import Any

import click

from memhold.cli import bulk
from memhold.cli.session import Session, remote


@click.command("pin")
@click.option("--remove", "--unpin", "remove", is_flag=True, help="Unpin them.")
@bulk.memory_options
@remote
def command(session: Session, remove: bool, **options: Any) -> None:
    """Pin memories, by id or by filter, so that they never fade."""
    if bulk.is_single(options):
        session.tool("memory_pin", id=options["ids"][0], pinned=not remove)
    else:
        bulk.run(session, "unpin" if remove else "pin", options)
