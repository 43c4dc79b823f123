import sys
from typing import Any

import click

from memhold.cli import bulk
from memhold.cli.session import Session, confirm, remote


@click.command("forget")
@click.option("--erase", is_flag=True, help="Remove one memory and its history for good.")
@bulk.memory_options
@remote
def command(session: Session, erase: bool, **options: Any) -> None:
    """Forget memories, by id or by filter.

    `memhold update ID --restore` brings one back, unless it was erased. Several are counted first, and come back with
    `memhold undo --batch`.
    """
    if not bulk.is_single(options):
        if erase:
            raise click.UsageError("--erase takes one id. For a whole namespace, see `memhold erase`.")
        return bulk.run(session, "forget", options)
    [memory_id] = options["ids"]
    # In a script, --erase is confirmation enough.
    if erase and sys.stdin.isatty():
        confirm(f"Erase memory {memory_id} and its history for good?", options["yes"])
    session.tool("memory_forget", id=memory_id, erase=erase)
    return None
