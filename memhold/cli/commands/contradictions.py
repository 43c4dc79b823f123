from typing import Any

import click

from memhold.cli import upkeep
from memhold.cli.session import Reply, Session, remote


def _render(reply: Reply) -> str:
    if "id" in reply:
        found = [upkeep.conflict(hint, [hint], [hint["id"], reply["id"]]) for hint in reply["conflicts"]]
        return "\n\n".join(found) or f"No conflict found for #{reply['id']}."
    summary = f"Checked {reply['checked']:,} memories, newest first. Probable conflicts: {len(reply['conflicts'])}."
    more = f" To check the older ones: --cursor {reply['next_cursor']}" if reply["next_cursor"] else ""
    return f"{upkeep.conflicts(reply['conflicts'])}\n\n{summary}{more}".lstrip()


@click.command("contradictions")
@click.argument("id", required=False)
@click.option("-n", "--namespace", help="A name or a pattern. Default: all that you may read.")
@click.option("--limit", type=int, help="Stop after about this many conflicts.")
@click.option("--cursor", metavar="ID", help="From the page before.")
@remote
def command(session: Session, **arguments: Any) -> None:
    """Find what probably contradicts one memory, or the memories of a namespace."""
    session.tool("memory_check_contradictions", _render, **arguments)
