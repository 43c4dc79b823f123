import click

from memhold.cli.session import Session, remote


@click.command("pin")
@click.argument("id")
@click.option("--remove", "--unpin", "remove", is_flag=True, help="Unpin it.")
@remote
def command(session: Session, id: str, remove: bool) -> None:
    """Pin a memory, so that it never fades."""
    session.tool("memory_pin", id=id, pinned=not remove)
