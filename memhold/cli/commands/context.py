from pathlib import Path
from typing import Any

import click

from memhold.cli.layout import counted
from memhold.cli.session import Session, remote
from memhold.client.memory_file import write_primer


@click.command("context")
@click.argument("query", required=False)
@click.option("--mode", metavar="MODE", help="brief (the default), resume, decisions, failures or entity.")
@click.option("--namespace", metavar="NAME", help="Default: the project of this checkout. * for everything.")
@click.option("--token-budget", type=int, help="Default: 2000.")
@click.option("--write", is_flag=True, help="Write memory.md at the top of the checkout instead of printing.")
@click.option("--output", type=Path, metavar="FILE", help="Write this file instead.")
@remote
def command(session: Session, namespace: str | None, write: bool, output: Path | None, **arguments: Any) -> None:
    """Build a primer: what to know before starting work, and what matches the task in QUERY."""
    project = session.project()
    namespace = namespace or (project.namespace if project else None)
    result, text = session.client.tool("memory_context", namespace=namespace, **arguments)
    if write or output:
        path = output or (project.root if project else Path.cwd()) / "memory.md"
        write_primer(path, result["text"])
        result["path"] = str(path)
        written = counted(len(result["ids"]), "memory", "memories")
        text = f"Wrote {written} to {path}. Private ones are among them: do not commit it."
    session.show(result, text)
