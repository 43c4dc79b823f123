import sys
from typing import Any

import click

from memhold.cli.layout import counted, table
from memhold.cli.session import Reply, Session, remote, tenant_option


def _render(reply: Reply) -> str:
    parts = [table(reply["changes"], "id", "namespace", "effect", "title")] if reply["changes"] else []
    if reply["kept"]:
        parts.append(f"Left as they are ({reply['left']}):\n" + table(reply["kept"], "id", "reason", "title"))
    counts = f"{counted(reply['memories'], 'memory', 'memories')} and {counted(reply['links'], 'link')}"
    if not (reply["memories"] or reply["links"]):
        parts.append("Nothing to undo where you may write.")
    elif reply["applied"]:
        parts.append(f"Reverted {counts}. To take that back: memhold undo --batch {reply['batch']}")
    else:
        parts.append(f"A preview: this would revert {counts}. Pass --yes to do it.")
    return "\n\n".join(parts)


@click.command("undo")
@click.option("--agent", help="Whose changes to revert.")
@click.option("--since", metavar="TIME", help="ISO 8601, or a time ago (2h).")
@click.option("--batch", help="Instead of an agent: an import, a sweep or an earlier undo.")
@click.option("--yes", "--apply", "yes", is_flag=True, help="Do it. Without this, only a preview.")
@tenant_option
@remote
def command(session: Session, yes: bool, **arguments: Any) -> None:
    """Revert an agent's changes since some time, keeping what others have done since."""
    session.client.timeout = 3600  # Reverting a large import takes minutes.
    reply = session.request("POST", "/undo", apply=yes, **arguments)
    session.show(reply, _render(reply))
    undecided = not yes and not session.as_json and (reply["memories"] or reply["links"])
    if undecided and sys.stdin.isatty() and click.confirm("Do it now?"):
        reply = session.request("POST", "/undo", apply=True, **arguments)
        session.show(reply, _render(reply | {"changes": [], "kept": []}))
