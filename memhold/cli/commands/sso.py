import json
from typing import Any

import click

from memhold.cli.layout import table
from memhold.cli.session import Session, confirm, managing, remote, segment, text_argument, yes_option
from memhold.errors import Invalid
from memhold.schemas.sso import SsoChecks, SsoSettings, SsoTestLink

_BEARER_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"


@click.group("sso")
def command() -> None:
    """Sign-in with the company's accounts, through OpenID Connect."""


@command.command("set")
@click.option("--issuer", metavar="URL", help="The provider's issuer, such as https://accounts.google.com.")
@click.option("--client-id", metavar="ID", help="Of the app that you registered at the provider.")
@click.option("--client-secret-stdin", is_flag=True, help="Read the app's secret from standard input.")
@click.option("--domain", "domains", multiple=True, help="People with a verified address there may join. Repeatable.")
@click.option("--group", "groups", multiple=True, metavar="THEIRS=OURS", help="Map a provider's group. Repeatable.")
@click.option("--admin-group", "admin_groups", multiple=True, help="Its members are admins, and no others. Repeatable.")
@click.option("--groups-claim", metavar="NAME", help="The claim that lists a person's groups. Default: groups.")
@click.option("--scope", "scopes", multiple=True, help="To ask for beside openid, email and profile. Repeatable.")
@click.option("--required/--optional", default=None, help="Whether passwords are off. Default: optional.")
@click.option("--max-age", metavar="DURATION", help="How long access lasts without a fresh company sign-in, or never.")
@click.option("--trust-email/--no-trust-email", default=None, help="Take an address as verified if no claim says.")
@click.option("--id-jag/--no-id-jag", default=None, help="Accept the provider's assertions from clients. Default: yes.")
@click.option("--own-redirect-uri/--shared-redirect-uri", default=None, help="Whether it ends in the tenant's name.")
@managing
def change(session: Session, client_secret_stdin: bool, **given: Any) -> None:
    """Set up the provider, or change part of the set-up.

    What you leave out stays as it is. A repeatable option replaces its whole list, and an empty value clears it.
    """
    for name in ("domains", "groups", "admin_groups", "scopes"):
        given[name] = [value for value in given[name] if value] if given[name] else None
    if given["groups"] is not None:
        given["groups"] = dict(map(_mapping, given["groups"]))
    secret = text_argument("-") if client_secret_stdin else None
    _show(session, session.request("PATCH", "/sso", client_secret=secret, **given))


def _mapping(pair: str) -> tuple[str, str]:
    theirs, _, ours = pair.rpartition("=")
    if not theirs:
        raise Invalid(f"--group takes the provider's group and yours, as in Engineering=eng, and not {pair!r}.")
    return theirs, ours


@command.command()
@managing
def show(session: Session) -> None:
    """Show the set-up, and the redirect URI to register at the provider."""
    _show(session, session.request("GET", "/sso"))


def _show(session: Session, reply: dict[str, Any]) -> None:
    settings = SsoSettings.model_validate(reply)
    if settings.provider is None:
        return session.show(reply, f"Company sign-in is off. Its redirect URI would be {settings.redirect_uri}")
    values = settings.provider.as_json() | {
        "groups": [f"{theirs}={ours}" for theirs, ours in settings.provider.groups.items()],
        "redirect_uri": settings.redirect_uri,
        "sign_in_url": settings.sign_in_url,
    }
    rows = [{"setting": name, "value": value} for name, value in values.items()]
    return session.show(reply, table(rows, "setting", "value"))


@command.command("test")
@managing
def try_it(session: Session) -> None:
    """Make a link for a test sign-in, which shows what the provider says and changes no account."""
    link = SsoTestLink.model_validate(session.request("POST", "/sso/test"))
    session.show(link.as_json(), f"Open this in a browser before {link.expires_at}:\n{link.url}")


@command.command()
@managing
def check(session: Session) -> None:
    """Check that the provider and the trusted CI systems answer, as `doctor` does."""
    found = SsoChecks.model_validate(session.request("GET", "/sso/checks"))
    lines = [f"{one.status:4}  {one.detail}" + (f"\n      {one.fix}" if one.fix else "") for one in found.checks]
    session.show(found.as_json(), "\n".join(lines) or "There is no provider and no CI trust to check.")
    if any(one.status == "fail" for one in found.checks):
        raise SystemExit(1)


@command.command()
@yes_option
@managing
def remove(session: Session, yes: bool) -> None:
    """Turn company sign-in off. Passwords work again."""
    confirm("Turn company sign-in off? People without a password will not be able to sign in.", yes)
    _show(session, session.request("DELETE", "/sso"))


@command.command()
@click.argument("name")
@click.option("--subject", required=True, help="Their `sub` at the provider, as a test sign-in or the audit log shows.")
@managing
def link(session: Session, name: str, subject: str) -> None:
    """Link a person to a company account. For the operator."""
    reply = session.request("PUT", f"/users/{segment(name)}/identity", subject=subject)
    session.show(reply, f"That company account now signs in as {name}.")


@command.command()
@click.argument("name")
@managing
def unlink(session: Session, name: str) -> None:
    """Take a person's company account off their account here. For the operator."""
    session.show(session.request("DELETE", f"/users/{segment(name)}/identity"), f"Unlinked {name}.")


@command.command()
@click.argument("name")
@remote
def client(session: Session, name: str) -> None:
    """Register an MCP client that presents the provider's assertions (ID-JAG), and show its id and secret."""
    metadata = {"client_name": name, "grant_types": [_BEARER_GRANT]}
    response = session.client.send("POST", "/register", json.dumps(metadata).encode())
    if response.status != 201:
        raise Invalid(f"The client was not registered: {response.reason()}")
    made = response.fields()
    text = f"Client id:     {made['client_id']}\nClient secret: {made['client_secret']}"
    session.show(made, f"{text}\nThe secret is shown only this once. Use the client within 7 days, or it lapses.")
