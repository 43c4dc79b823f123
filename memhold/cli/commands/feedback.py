import click

from memhold.cli.session import Session, remote


@click.command("feedback")
@click.argument("id")
@click.argument("verdict", type=click.Choice(["helpful", "wrong", "outdated", "withdraw"], case_sensitive=False))
@remote
def command(session: Session, id: str, verdict: str) -> None:
    """Say that a memory helped, is wrong or is outdated. It replaces your last verdict."""
    session.tool("memory_feedback", id=id, verdict=verdict)
