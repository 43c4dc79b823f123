import json
from typing import BinaryIO

import click

from memhold.cli.session import Session, remote
from memhold.client import batch


@click.command("batch")
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--stop-on-error", is_flag=True, help="Run nothing after the first call that fails.")
@remote
def command(session: Session, file: BinaryIO, stop_on_error: bool) -> None:
    """Run tool calls from a JSON Lines FILE, or standard input.

    Each line is {"tool": "memory_save", "arguments": {"content": "..."}} and is answered by one line, as it is done.
    The exit status is 1 if any call failed.
    """
    outcomes = []
    succeeded = failed = 0
    for outcome in batch.run(session.client, batch.lines_of(file)):
        if session.as_json:
            outcomes.append(outcome)
        else:
            click.echo(json.dumps(outcome))
        succeeded, failed = succeeded + outcome["ok"], failed + (not outcome["ok"])
        if failed and stop_on_error:
            break
    if session.as_json:
        session.show({"succeeded": succeeded, "failed": failed, "results": outcomes}, "")
    else:
        click.echo(f"{succeeded} succeeded, {failed} failed.", err=True)
    if failed:
        raise SystemExit(1)
