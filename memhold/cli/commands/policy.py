import click

from memhold.cli.layout import table
from memhold.cli.session import Reply, Session, managing
from memhold.client.project import KINDS, TEAM_KINDS
from memhold.errors import Invalid


def _render(policy: Reply) -> str:
    return table([{"policy": name, "value": value} for name, value in policy.items()], "policy", "value")


def _kinds(values: tuple[str, ...]) -> list[str]:
    sets = {"team": TEAM_KINDS, "true": TEAM_KINDS, "none": (), "false": ()}
    named = {kind for word in ",".join(values).split(",") for kind in sets.get(word, (word,))}
    if not named.issubset(KINDS):
        raise Invalid(f"share takes team, none, or any of {', '.join(KINDS)}.")
    return [kind for kind in KINDS if kind in named]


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
@click.argument(
    "name", type=click.Choice(["secrets", "secret_patterns", "time_zone", "auto_sweep", "share", "propose"])
)
@click.argument("values", nargs=-1)
@managing
def change(session: Session, name: str, values: tuple[str, ...]) -> None:
    """Set a policy.

    \b
    secrets          redact or refuse
    secret_patterns  any number of regular expressions; none clears them
    time_zone        such as Europe/Paris
    auto_sweep       true or false
    share            the captures that go to their project: team (decisions, corrections
                     and fixes), none, or any of decision, correction, fix, preference, handoff
    propose          true if shared captures wait for a review, or false
    """
    if name not in ("secret_patterns", "share") and len(values) != 1:
        raise Invalid(f"{name} takes one value.")
    value = _kinds(values) if name == "share" else values if name == "secret_patterns" else values[0]
    policy = session.request("PATCH", "/policy", **{name: value})
    session.show(policy, _render(policy))
