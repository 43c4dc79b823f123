from typing import Any

import click

from memhold.cli import upkeep
from memhold.cli.detail_options import files_option, metadata_option
from memhold.cli.memories import field_options
from memhold.cli.session import Session, remote, text_argument


@click.command("update")
@click.argument("id")
@click.argument("text", required=False)
@field_options
@metadata_option
@files_option
@click.option("--expected-revision", type=int, help="Refuse if the memory has changed since this revision.")
@click.option("--restore", is_flag=True, help="Bring back a forgotten, archived, expired or superseded memory.")
@click.option("--restore-revision", type=int, help="Bring back this revision's text.")
@remote
def command(session: Session, text: str | None, session_label: str | None, **fields: Any) -> None:
    """Edit, move or bring back a memory. TEXT may be - for standard input."""
    result = session.tool("memory_update", content=text and text_argument(text), session=session_label, **fields)
    upkeep.advise(session, result)
