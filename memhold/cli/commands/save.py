from typing import Any

import click

from memhold.cli import upkeep
from memhold.cli.detail_options import files_option, metadata_option
from memhold.cli.memories import field_options
from memhold.cli.session import Session, remote, text_argument


@click.command("save")
@click.argument("text")
@field_options
@metadata_option
@files_option
@click.option("--condense", is_flag=True, help="Cut logs, test runs and other tool output to what matters.")
@click.option("--propose", is_flag=True, help="Hold it for a review, although you could save it.")
@remote
def command(session: Session, text: str, session_label: str | None, **fields: Any) -> None:
    """Save a memory. TEXT may be - for standard input."""
    result = session.tool("memory_save", content=text_argument(text), session=session_label, **fields)
    upkeep.advise(session, result)
