import click

from memhold.cli.layout import counted
from memhold.cli.session import Session, managing
from memhold.schemas.sso import ScimStatus, ScimTokenCreated


@click.group("scim")
def command() -> None:
    """Let the company's directory add, group and deactivate people, through SCIM 2.0."""


@command.command()
@managing
def token(session: Session) -> None:
    """Make the token for the provider. Any earlier one ends."""
    made = ScimTokenCreated.model_validate(session.request("POST", "/scim/token"))
    session.show(made.as_json(), f"URL:   {made.url}\nToken: {made.token}\nThe token is shown only this once.")


@command.command()
@managing
def status(session: Session) -> None:
    """Show when the provider last called, and how much it has provisioned."""
    found = ScimStatus.model_validate(session.request("GET", "/scim"))
    use = f"was last used at {found.last_used_at}" if found.last_used_at else "has not been used yet"
    state = f"The token from {found.token_created_at} {use}." if found.token_created_at else "There is no token."
    counts = f"{counted(found.users, 'person', 'people')} and {counted(found.groups, 'group')}"
    session.show(found.as_json(), f"{state} Provisioned: {counts}.")


@command.command()
@managing
def revoke(session: Session) -> None:
    """End the token. Provisioned people and groups stay."""
    session.show(session.request("DELETE", "/scim/token"), "The provisioning token has ended.")
