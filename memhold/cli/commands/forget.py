import sys

import click

from memhold.cli.session import Session, confirm, remote, yes_option


@click.command("forget")
@click.argument("id")
@click.option("--erase", is_flag=True, help="Remove it and its history for good.")
@yes_option
@remote
def command(session: Session, id: str, erase: bool, yes: bool) -> None:
    """Forget a memory. `memhold update ID --restore` brings it back, unless it was erased."""
    # In a script, --erase is confirmation enough.
    if erase and sys.stdin.isatty():
        confirm(f"Erase memory {id} and its history for good?", yes)
    session.tool("memory_forget", id=id, erase=erase)
