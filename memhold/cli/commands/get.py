from typing import Any

import click

from memhold.cli.layout import table
from memhold.cli.memories import byline, listed
from memhold.cli.session import Reply, Session, remote


def _render(memory: Reply) -> str:
    parts = [f"#{memory['id']}  {memory['title']}\n{byline(memory)} · revision {memory['revision']}", memory["content"]]
    if memory["chain"]:
        parts.append("Corrections, oldest first:\n" + table(memory["chain"], "id", "state", "occurred_at", "title"))
    if memory["links"]:
        parts.append(f"Linked:\n{listed(memory['links'])}")
    if "history" in memory:
        parts.append(table(memory["history"], "revision", "action", "author", "at", "namespace", "title"))
    return "\n\n".join(parts)


@click.command("get")
@click.argument("id")
@click.option("--history", is_flag=True, help="List its revisions; also opens a forgotten memory.")
@click.option("--revision", type=int, help="Show this revision.")
@remote
def command(session: Session, **arguments: Any) -> None:
    """Show one memory."""
    session.tool("memory_get", _render, **arguments)
