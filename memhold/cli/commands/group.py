import click

from memhold.cli.layout import table
from memhold.cli.session import Session, managing, segment


@click.group("group")
def command() -> None:
    """Groups of people and agents, to grant to as one."""


@command.command()
@click.argument("name")
@managing
def create(session: Session, name: str) -> None:
    """Create a group."""
    session.show(session.request("POST", "/groups", name=name), f"Created the group {name}.")


@command.command("list")
@managing
def listing(session: Session) -> None:
    """List groups and their members."""
    reply = session.request("GET", "/groups")
    session.show(reply, table(reply["groups"], "name", "members", empty="No groups."))


@command.command()
@click.argument("name")
@click.argument("member")
@managing
def add(session: Session, name: str, member: str) -> None:
    """Add MEMBER, a user's name or agent:NAME."""
    reply = session.request("POST", f"/groups/{segment(name)}/members", member=member)
    session.show(reply, f"Added {member} to {name}.")


@command.command()
@click.argument("name")
@click.argument("member")
@managing
def remove(session: Session, name: str, member: str) -> None:
    """Take MEMBER out of a group."""
    reply = session.request("DELETE", f"/groups/{segment(name)}/members", member=member)
    session.show(reply, f"Took {member} out of {name}.")


@command.command()
@click.argument("name")
@managing
def delete(session: Session, name: str) -> None:
    """Delete a group and its grants."""
    session.show(session.request("DELETE", f"/groups/{segment(name)}"), f"Deleted the group {name}.")
