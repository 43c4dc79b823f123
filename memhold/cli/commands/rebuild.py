import click

from memhold.cli.session import Session, remote


@click.command("rebuild")
@click.option("-n", "--namespace", help="A name or a pattern. Default: all where you have admin.")
@remote
def command(session: Session, namespace: str | None) -> None:
    """Index and embed memories afresh. A change of model needs no rebuild."""
    session.tool("memory_rebuild", namespace=namespace)
