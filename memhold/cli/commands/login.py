import sys
import webbrowser

import click

from memhold.cli.session import Session, json_option, not_empty
from memhold.client import config
from memhold.client.login import log_in
from memhold.text.quoting import printable


@click.command("login")
@click.argument("server", metavar="[URL]", required=False, callback=not_empty)
@click.option(
    "--url",
    metavar="URL",
    callback=not_empty,
    help="The server. Default: MEMHOLD_URL, your last login, or the local one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@json_option
def command(server: str | None, url: str | None, no_browser: bool, as_json: bool) -> None:
    """Sign in through a browser, on this machine or any other. Later commands then act as you."""

    def show(link: str, code: str) -> None:
        words = f"Open this link in any browser:\n\n  {link}\n\nCheck that it shows the code {code}. Waiting..."
        click.echo(printable(words), err=True)
        # Without a desktop, `webbrowser` would start a text browser in this terminal.
        if not no_browser and config.has_desktop() and sys.stderr.isatty() and link.startswith(("https://", "http://")):
            webbrowser.open(link)

    login = log_in(config.find_url(server or url), show)
    result = {"url": login.url, "tenant": login.tenant, "user": login.user, "agent": login.agent}
    hidden = ["MEMHOLD_TOKEN is set, and comes before this login."] if config.token_variable() else []
    text = f"Logged in to {login.url} as {login.user} of {login.tenant} (agent {login.agent})."
    Session(None, None, as_json).show(result | {"warnings": hidden}, text)
