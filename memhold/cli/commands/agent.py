import click

from memhold.cli.layout import table
from memhold.cli.session import Session, confirm, managing, segment, yes_option


@click.group("agent")
def command() -> None:
    """Named identities: a person's clients, and the tenant's bots."""


@command.command()
@click.argument("name")
@click.option("--user", help="Whose it is. Default: an admin makes a bot, a member their own.")
@managing
def create(session: Session, name: str, user: str | None) -> None:
    """Create an agent without a key."""
    agent = session.request("POST", "/agents", name=name, user=user)
    session.show(agent, f"Created the agent {name}. Give it a key: memhold key create {name}")


@command.command("list")
@managing
def listing(session: Session) -> None:
    """List the agents that you manage."""
    reply = session.request("GET", "/agents")
    session.show(reply, table(reply["agents"], "name", "user", "created_at", empty="No agents."))


@command.command()
@click.argument("name")
@yes_option
@managing
def remove(session: Session, name: str, yes: bool) -> None:
    """Remove an agent with its keys and grants. What it shared stays."""
    confirm(f"Remove the agent {name} and its keys?", yes)
    session.show(session.request("DELETE", f"/agents/{segment(name)}"), f"Removed the agent {name}.")
