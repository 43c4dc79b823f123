import click

from memhold.cli.layout import table
from memhold.cli.session import Reply, Session, managing
from memhold.errors import Invalid


def _render(policy: Reply) -> str:
    return table([{"policy": name, "value": value} for name, value in policy.items()], "policy", "value")


@click.group("policy")
def command() -> None:
    """What a tenant's admins choose for the whole tenant."""


@command.command()
@managing
def show(session: Session) -> None:
    """Show the policies."""
    policy = session.request("GET", "/policy")
    session.show(policy, _render(policy))


@command.command("set")
@click.argument("name", type=click.Choice(["secrets", "secret_patterns", "time_zone", "auto_sweep"]))
@click.argument("values", nargs=-1)
@managing
def change(session: Session, name: str, values: tuple[str, ...]) -> None:
    """Set a policy.

    \b
    secrets          redact or refuse
    secret_patterns  any number of regular expressions; none clears them
    time_zone        such as Europe/Paris
    auto_sweep       true or false
    """
    if name != "secret_patterns" and len(values) != 1:
        raise Invalid(f"{name} takes one value.")
    policy = session.request("PATCH", "/policy", **{name: values if name == "secret_patterns" else values[0]})
    session.show(policy, _render(policy))
