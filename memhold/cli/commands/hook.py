"""Here for `--help`. `memhold.__main__` hands a real call to the hook without loading this."""

import click

from memhold.cli.session import json_option
from memhold.client.hooks.run import TIME_LIMITS, main


@click.command("hook")
@click.argument("event", type=click.Choice(list(TIME_LIMITS)))
@click.option("--identity", metavar="FILE", help="The key file that `memhold setup` made. Default: your credential.")
@click.option("--no-ask", is_flag=True, help="Never ask the agent to save what it learnt.")
@json_option
def command(event: str, identity: str | None, no_ask: bool, as_json: bool) -> None:
    """Run by an editor around each turn, with its JSON on standard input. Always exits 0."""
    main([event, *(["--identity", identity] if identity else []), *(["--no-ask"] if no_ask else [])])
