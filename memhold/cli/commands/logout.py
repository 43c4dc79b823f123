import click

from memhold.cli.session import Session, json_option, not_empty
from memhold.client import config
from memhold.client.login import log_out


@click.command("logout")
@click.argument("server", metavar="[URL]", required=False, callback=not_empty)
@click.option("--url", metavar="URL", callback=not_empty, help="The server. Default: MEMHOLD_URL, or your last login.")
@click.option("--forget", is_flag=True, help="Delete the login here without telling the server, if that is gone.")
@json_option
def command(server: str | None, url: str | None, forget: bool, as_json: bool) -> None:
    """Revoke your login and delete it from this machine. Keys that you made with it stay."""
    session, url = Session(None, None, as_json), config.find_url(server or url)
    if login := config.login_for(url):
        log_out(login, revoke=not forget)
    text = f"Logged out of {url}." if login else f"You are not logged in to {url}."
    session.show({"url": url, "revoked": login is not None and not forget}, text)
