import click

from memhold.cli.layout import table
from memhold.cli.session import Reply, Session, confirm, operating, segment, yes_option


@click.group("tenant")
def command() -> None:
    """Teams, each with its own vault. For the operator."""


@command.command()
@click.argument("name")
@operating
def create(session: Session, name: str) -> None:
    """Create a tenant."""
    tenant = session.request("POST", "/tenants", name=name)
    session.show(tenant, f"Created the tenant {name}. Next: memhold user invite NAME --tenant {name} --role admin")


@command.command("list")
@operating
def listing(session: Session) -> None:
    """List tenants."""
    reply = session.request("GET", "/tenants")
    session.show(reply, table(reply["tenants"], "name", "created_at", "suspended", empty="No tenants."))


def _quota(tenant: Reply) -> str:
    used = tenant["usage"]
    rows = [{"what": what, "used": used[what], "quota": limit} for what, limit in tenant["quota"].items()]
    return table(rows, "what", "used", "quota")


@command.command()
@click.argument("name")
@click.option("--memories", type=int, help="The most memories, forgotten ones included. 0 is no limit.")
@click.option("--bytes", "size", type=int, help="The most bytes of text, revisions included.")
@click.option("--agents", type=int, help="The most agents.")
@operating
def quota(session: Session, name: str, memories: int | None, size: int | None, agents: int | None) -> None:
    """Show or set a tenant's quota."""
    path = f"/tenants/{segment(name)}"
    if (memories, size, agents) != (None, None, None):
        session.request("PATCH", path, max_memories=memories, max_bytes=size, max_agents=agents)
    tenant = session.request("GET", path)
    session.show(tenant, _quota(tenant))


@command.command()
@click.argument("name")
@operating
def suspend(session: Session, name: str) -> None:
    """Refuse all of a tenant's credentials, keeping its data."""
    session.show(session.request("PATCH", f"/tenants/{segment(name)}", suspended=True), f"Suspended {name}.")


@command.command()
@click.argument("name")
@operating
def resume(session: Session, name: str) -> None:
    """End a suspension."""
    session.show(session.request("PATCH", f"/tenants/{segment(name)}", suspended=False), f"Resumed {name}.")


@command.command()
@click.argument("name")
@yes_option
@operating
def delete(session: Session, name: str, yes: bool) -> None:
    """Delete a tenant with its people, its vault and its copies."""
    confirm(f"Delete the tenant {name}, all its memories and their copies, for good?", yes)
    session.show(session.request("DELETE", f"/tenants/{segment(name)}"), f"Deleted the tenant {name}.")


command.add_command(delete, "remove")
