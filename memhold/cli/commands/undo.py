import sys
from typing import Any

import click

from memhold.cli.layout import counted, table
from memhold.cli.session import Reply, Session, remote, tenant_option


def _counts(reply: Reply) -> str:
    """Empty if there is nothing to undo."""
    if reply.get("proposals"):
        return f"the rejection of {counted(reply['proposals'], 'proposal')}"
    withdrawn = ", ".join(f"{name}: {count}" for name, count in reply.get("withdrawn", {}).items() if count)
    counts = f"{counted(reply['memories'], 'memory', 'memories')} and {counted(reply['links'], 'link')}"
    return (
        f"{counts} (also withdrawn: {withdrawn})"
        if withdrawn
        else counts
        if reply["memories"] or reply["links"]
        else ""
    )


def _window(reply: Reply) -> dict[str, str]:
    """The preview's own times. A `since` such as 2h would have moved on by the time that it is confirmed."""
    return {name: reply[name] for name in ("since", "until") if reply.get(name)}


def _render(reply: Reply) -> str:
    parts = [table(reply["changes"], "id", "namespace", "effect", "title")] if reply["changes"] else []
    if reply["kept"]:
        parts.append(f"Not put back as they were ({reply['left']}):\n" + table(reply["kept"], "id", "reason", "title"))
    if not (counts := _counts(reply)):
        parts.append("Nothing to undo where you may write.")
    elif reply["applied"]:
        redo = f" To take that back: memhold undo --batch {reply['batch']}" if reply["batch"] else ""
        parts.append(f"Reverted {counts}.{redo}")
    else:
        window = "".join(f"--{name} {time} " for name, time in _window(reply).items())
        parts.append(f"A preview: this would revert {counts}. To do exactly that, pass {window}--yes")
    return "\n\n".join(parts)


@click.command("undo")
@click.option("--agent", help="Whose changes to revert.")
@click.option("--since", metavar="TIME", help="ISO 8601, or a time ago (2h).")
@click.option("--until", metavar="TIME", help="Leave later changes alone. Default: now.")
@click.option("--batch", help="Instead of an agent: a bulk change, an import, a sweep or an earlier undo.")
@click.option("--yes", "--apply", "yes", is_flag=True, help="Do it. Without this, only a preview.")
@tenant_option
@remote
def command(session: Session, yes: bool, **arguments: Any) -> None:
    """Revert an agent's changes since some time, keeping what others have done since."""
    session.client.timeout = 3600  # Reverting a large import takes minutes.
    reply = session.request("POST", "/undo", apply=yes, **arguments)
    session.show(reply, _render(reply))
    undecided = not yes and not session.as_json and _counts(reply)
    if undecided and sys.stdin.isatty() and click.confirm("Do it now?"):
        reply = session.request("POST", "/undo", apply=True, **arguments | _window(reply))
        session.show(reply, _render(reply | {"changes": [], "kept": []}))
