from typing import Any

import click

from memhold.cli.layout import table
from memhold.cli.session import Reply, Session, confirm, managing, segment, text_argument, yes_option

_ROLES = click.Choice(["admin", "member", "guest"])


@click.group("user")
def command() -> None:
    """The people in a tenant."""


@command.command()
@click.argument("name")
@click.option("--role", type=_ROLES, default="member", help="Default: member.")
@click.option("--password-stdin", is_flag=True, help="Read their first password from standard input.")
@managing
def add(session: Session, name: str, role: str, password_stdin: bool) -> None:
    """Add a person. To let them choose their own password, use `invite`."""
    password = text_argument("-") if password_stdin else None
    session.show(session.request("POST", "/users", name=name, role=role, password=password), f"Added {name} as {role}.")


@command.command()
@click.argument("name")
@click.option("--role", type=_ROLES, help="For a new person. Default: member.")
@click.option("--expires", metavar="WHEN", help="A duration or a time. Default: 7d.")
@click.option("--project", "projects", multiple=True, help="A project that a guest may reach; may be repeated.")
@click.option("--level", type=click.Choice(["read", "propose", "write"]), help="A guest's level there. Default: write.")
@managing
def invite(session: Session, name: str, projects: tuple[str, ...], **arguments: Any) -> None:
    """Make a link with which a person chooses a password, adding them if they are new."""
    path = f"/users/{segment(name)}/invitation"
    _show_link(session, session.request("POST", path, projects=projects or None, **arguments))


@command.command()
@click.argument("name")
@click.option("--clear-totp", is_flag=True, help="Also turn their two-step sign-in off. For the operator.")
@click.option("--expires", metavar="WHEN", help="A duration or a time. Default: 1d.")
@managing
def reset(session: Session, name: str, **arguments: Any) -> None:
    """Make a link that sets a new password. For the operator, or the person themself."""
    _show_link(session, session.request("POST", f"/users/{segment(name)}/reset", **arguments))


def _show_link(session: Session, link: Reply) -> None:
    # The person will need the public URL, whichever this command came in by.
    metadata = session.client.send("GET", "/.well-known/oauth-authorization-server").fields()
    url = metadata.get("issuer", session.client.url) + link["path"]
    text = f"Send {link['name']} this link, privately. It works once, until {link['expires_at']}:\n{url}"
    session.show({"url": url, **link}, text)


@command.command("list")
@managing
def listing(session: Session) -> None:
    """List people."""
    reply = session.request("GET", "/users")
    session.show(
        reply, table(reply["users"], "name", "role", "groups", "sign_in", "suspended", "created_at", empty="No users.")
    )


@command.command("role")
@click.argument("name")
@click.argument("role", type=_ROLES)
@managing
def set_role(session: Session, name: str, role: str) -> None:
    """Change a person's role."""
    session.show(session.request("PATCH", f"/users/{segment(name)}", role=role), f"{name} is now {role}.")


@command.command()
@click.argument("name")
@managing
def suspend(session: Session, name: str) -> None:
    """Stop a person's browsers, clients and keys at once. Their memories stay, and `resume` undoes it."""
    session.show(session.request("PUT", f"/users/{segment(name)}/suspension"), f"Suspended {name}.")


@command.command()
@click.argument("name")
@managing
def resume(session: Session, name: str) -> None:
    """End a person's suspension. Their clients and keys work again."""
    session.show(session.request("DELETE", f"/users/{segment(name)}/suspension"), f"{name} is no longer suspended.")


@command.command()
@click.argument("name")
@yes_option
@managing
def remove(session: Session, name: str, yes: bool) -> None:
    """Remove a person, ending all their access at once. What they shared stays."""
    confirm(f"Remove {name}, with their agents, keys and sign-ins?", yes)
    session.show(session.request("DELETE", f"/users/{segment(name)}"), f"Removed {name}. Their access has ended.")
