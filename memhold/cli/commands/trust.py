from typing import Any

import click

from memhold.cli.layout import table
from memhold.cli.session import Session, managing, segment
from memhold.errors import Invalid
from memhold.schemas.sso import CiTrustList, CiTrustView

GITHUB = "https://token.actions.githubusercontent.com"


@click.group("trust")
def command() -> None:
    """Let CI jobs act as a bot with their identity tokens, in place of a stored key."""


@command.command()
@click.argument("bot")
@click.option("--issuer", metavar="URL", required=True, help=f"The CI system's. `github` stands for {GITHUB}.")
@click.option("--claim", "pairs", metavar="NAME=VALUE", multiple=True, required=True, help="Must match. Repeatable.")
@click.option("--audience", help="Default: PUBLIC_URL/ci/TENANT.")
@click.option("--read-only", is_flag=True, help="The jobs may only read.")
@managing
def add(session: Session, bot: str, issuer: str, pairs: tuple[str, ...], **arguments: Any) -> None:
    """Trust the jobs whose tokens have all the given claims. Makes the bot if it is new."""
    claims = {name: value for name, _, value in (pair.partition("=") for pair in pairs) if value}
    if len(claims) != len(pairs):
        raise Invalid(
            "Give each --claim once, as in --claim repository=acme/api. For another value, add another trust."
        )
    issuer = GITHUB if issuer == "github" else issuer
    made = CiTrustView.model_validate(
        session.request("POST", "/trusts", agent=bot, issuer=issuer, claims=claims, **arguments)
    )
    session.show(made.as_json(), f"Added {made.id}. In the job, set MEMHOLD_URL and:\nMEMHOLD_AUDIENCE={made.audience}")


@command.command("list")
@managing
def listing(session: Session) -> None:
    """List the trusts."""
    found = CiTrustList.model_validate(session.request("GET", "/trusts"))
    rows = [
        one.as_json() | {"claims": [f"{name}={value}" for name, value in one.claims.items()]} for one in found.trusts
    ]
    session.show(
        found.as_json(), table(rows, "id", "agent", "issuer", "audience", "claims", "read_only", empty="No trusts.")
    )


@command.command()
@click.argument("trust_id", metavar="ID")
@managing
def remove(session: Session, trust_id: str) -> None:
    """End a trust, and the access of jobs that are running under it."""
    session.show(session.request("DELETE", f"/trusts/{segment(trust_id)}"), f"Removed {trust_id}.")
