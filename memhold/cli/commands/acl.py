import click

from memhold.cli.layout import table
from memhold.cli.session import Session, managing


@click.group("acl")
def command() -> None:
    """Grants: who may do what in which namespace."""


@command.command()
@click.argument("subject")
@click.argument("namespace")
@click.argument("level")
@managing
def grant(session: Session, subject: str, namespace: str, level: str) -> None:
    """Give SUBJECT a LEVEL in NAMESPACE.

    SUBJECT is '*', group:NAME, user:NAME or agent:NAME. LEVEL is none, read, propose, write or admin.
    Agent names and namespaces may hold *.
    """
    reply = session.request("PUT", "/grants", subject=subject, namespace=namespace, level=level)
    session.show(reply, f"Granted {level} on {namespace} to {subject}.")


@command.command()
@click.argument("subject")
@click.argument("namespace")
@managing
def revoke(session: Session, subject: str, namespace: str) -> None:
    """Remove a grant."""
    reply = session.request("DELETE", "/grants", subject=subject, namespace=namespace)
    session.show(reply, f"Removed the grant on {namespace} to {subject}.")


@command.command("list")
@managing
def listing(session: Session) -> None:
    """List the grants that you may change."""
    reply = session.request("GET", "/grants")
    session.show(reply, table(reply["grants"], "subject", "namespace", "level", empty="No grants."))


@command.command()
@click.argument("agent")
@click.argument("namespace")
@managing
def explain(session: Session, agent: str, namespace: str) -> None:
    """Say which level AGENT has in NAMESPACE, and why."""
    reply = session.request("GET", "/grants/explain", agent=agent.removeprefix("agent:"), namespace=namespace)
    session.show(reply, f"{reply['agent']} has {reply['level']} in {namespace}: {reply['reason']}.")
