from typing import Any

import click

from memhold.cli.memories import filter_options, listed, origin_options
from memhold.cli.session import Reply, Session, remote


def _render(page: Reply) -> str:
    more = f"\n\n{page['total']} in all. For more: --cursor={page['next_cursor']}" if page["next_cursor"] else ""
    return listed(page["results"]) + more


@click.command("timeline")
@filter_options
@origin_options
@click.option("--state", type=click.Choice(["live", "forgotten", "archived"]), help="Default: live.")
@click.option("--limit", type=int, help="Default: 20, and at most 100.")
@click.option("--cursor", help="From the page before.")
@remote
def command(session: Session, session_label: str | None, **arguments: Any) -> None:
    """List memories, newest first."""
    session.tool("memory_timeline", _render, session=session_label, **arguments)
