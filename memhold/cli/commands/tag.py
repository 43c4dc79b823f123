from typing import Any

import click

from memhold.cli import bulk
from memhold.cli.session import Session, remote


@click.command("tag")
@click.option("--add", multiple=True, metavar="A,B", help="Tags to add.")
@click.option("--remove", multiple=True, metavar="A,B", help="Tags to take off.")
@bulk.memory_options
@remote
def command(session: Session, add: tuple[str, ...], remove: tuple[str, ...], **options: Any) -> None:
    """Add tags to memories or take them off, by id or by filter."""
    if bool(add) == bool(remove):
        raise click.UsageError("Give either --add or --remove.")
    bulk.run(session, "tag" if add else "untag", options, names=",".join(add or remove))
