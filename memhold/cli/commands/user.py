import click

from memhold.cli.session import Session, confirm, managing, segment, table, yes_option

_ROLES = click.Choice(["admin", "member"])


@click.group("user")
def command() -> None:
    """The people in a tenant."""


@command.command()
@click.argument("name")
@click.option("--role", type=_ROLES, default="member", help="Default: member.")
@managing
def add(session: Session, name: str, role: str) -> None:
    """Add a person."""
    session.show(session.request("POST", "/users", name=name, role=role), f"Added {name} as {role}.")


@command.command("list")
@managing
def listing(session: Session) -> None:
    """List people."""
    reply = session.request("GET", "/users")
    session.show(reply, table(reply["users"], "name", "role", "groups", "created_at", empty="No users."))


@command.command("role")
@click.argument("name")
@click.argument("role", type=_ROLES)
@managing
def set_role(session: Session, name: str, role: str) -> None:
    """Change a person's role."""
    session.show(session.request("PATCH", f"/users/{segment(name)}", role=role), f"{name} is now {role}.")


@command.command()
@click.argument("name")
@yes_option
@managing
def remove(session: Session, name: str, yes: bool) -> None:
    """Remove a person, ending all their access at once. What they shared stays."""
    confirm(f"Remove {name}, with their agents, keys and sign-ins?", yes)
    session.show(session.request("DELETE", f"/users/{segment(name)}"), f"Removed {name}. Their access has ended.")
