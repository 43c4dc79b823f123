import click

from memhold.cli.session import Session, remote


@click.command("status")
@remote
def command(session: Session) -> None:
    """Show who you are, what you can reach, and whether all is well."""
    session.tool("memory_status")
