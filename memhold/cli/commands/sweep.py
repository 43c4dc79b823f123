from typing import Any

import click

from memhold.cli import upkeep
from memhold.cli.session import Reply, Session, not_empty, remote


def _ids(ids: list[int]) -> str:
    return ", ".join(f"#{memory_id}" for memory_id in ids)


def _render(reply: Reply) -> str:
    if "restored" in reply:
        return f"Brought back {len(reply['restored'])}: {_ids(reply['restored'])}."
    if reply["archived"]:
        outcome = f"Archived {len(reply['archived'])}: {_ids(reply['archived'])}.\n"
        outcome += f"To bring them back: memhold sweep --undo {reply['batch']}"
        outcome += "\nMore have faded: run it again." if reply["faded"] else ""
    elif reply["faded"]:
        outcome = f"A preview: this would archive {reply['faded_total']:,}. Pass --yes to do it."
    else:
        outcome = "Nothing has faded where you may write."
    totals = {name: reply[f"{name}_total"] for name in ("faded", "fading", "expiring")}
    return "\n\n".join([*upkeep.outlook(reply, totals), outcome])


@click.command("sweep")
@click.option("-n", "--namespace", help="A name or a pattern. Default: all where you may write.")
@click.option("--yes", "--apply", "yes", is_flag=True, help="Archive what has faded. Without this, only a preview.")
@click.option("--keep", multiple=True, metavar="ID", help="A memory to spare; may be repeated.")
@click.option("--undo", metavar="BATCH", callback=not_empty, help="Bring back what that sweep archived.")
@click.option("--limit", type=int, help="How many to list of each kind.")
@remote
def command(session: Session, yes: bool, **arguments: Any) -> None:
    """Show what has faded or soon will, and archive the faded reversibly."""
    session.tool("memory_sweep", _render, dry_run=not (yes or arguments["undo"]), **arguments)
