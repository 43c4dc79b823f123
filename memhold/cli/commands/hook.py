"""Here for `--help`. `memhold.__main__` hands a real call to the hook without loading this."""

import click

from memhold.cli.session import json_option
from memhold.client.hooks.run import TIME_LIMITS, main


@click.command("hook")
@click.argument("event", type=click.Choice(list(TIME_LIMITS)))
@click.option("--identity", metavar="FILE", help="The key file that `memhold setup` made. Default: your credential.")
@click.option("--no-ask", is_flag=True, help="Never ask the agent to save what it learnt.")
@click.option("--url", metavar="URL", help="The server, when there is no --identity.")
@click.option("--plugin", is_flag=True, help="Do nothing if `memhold setup claude-code` has been run for that server.")
@json_option
def command(event: str, identity: str | None, no_ask: bool, url: str | None, plugin: bool, as_json: bool) -> None:
    """Run by an editor around each turn, with its JSON on standard input. Always exits 0."""
    options = [word for name, value in (("--identity", identity), ("--url", url)) if value for word in (name, value)]
    main([event, *options, *(name for name, given in (("--no-ask", no_ask), ("--plugin", plugin)) if given)])
