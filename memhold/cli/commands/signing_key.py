import click

from memhold.cli.layout import table
from memhold.cli.session import Session, operating


@click.group("signing-key")
def command() -> None:
    """The keys that sign OAuth access tokens. For the operator."""


@command.command("list")
@operating
def listing(session: Session) -> None:
    """List signing keys, newest first."""
    reply = session.request("GET", "/signing-keys")
    session.show(reply, table(reply["keys"], "id", "created_at", "retired_at", empty="None yet: nobody has signed in."))


@command.command()
@click.option("--revoke-old", is_flag=True, help="After a leak: refuse the old keys' tokens now. Clients refresh them.")
@operating
def rotate(session: Session, revoke_old: bool) -> None:
    """Sign with a new key from now on. Nobody is signed out."""
    key = session.request("POST", "/signing-keys", revoke_old=revoke_old)
    earlier = "are refused, and clients will refresh them" if revoke_old else "work until they expire"
    session.show(key, f"Now signing with {key['id']}. Earlier access tokens {earlier}.")
