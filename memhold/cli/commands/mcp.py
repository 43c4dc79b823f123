import signal
import sys
from pathlib import Path

import click

from memhold.cli.session import Session, remote
from memhold.client import config, local_server
from memhold.client.bridge import Bridge
from memhold.client.identity import find_identity


@click.command("mcp")
@click.option("--identity", "file", type=Path, metavar="FILE", help="The key file that `memhold setup` made.")
@click.option("--stop-server", is_flag=True, help="Stop the local server that was started on demand, and exit.")
@remote
def command(session: Session, file: Path | None, stop_server: bool) -> None:
    """Speak MCP on standard input and output. With no remote configured, start the local server."""
    if stop_server:
        stopped = local_server.stop(config.data_folder())
        session.show({"stopped": stopped}, "Stopped." if stopped else "No server was started on demand.")
        return
    data = None if file else local_server.local_data(session.url, session.token)
    if data:
        local_server.ensure_running(data)  # a first start makes the key that is looked for next
    identity = find_identity(file, session.url, session.token)
    if data:
        identity = identity._replace(local_data=data)
    # A KeyboardInterrupt would wait for every call that is under way, and there is nothing to clean up.
    usual = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        Bridge(identity, Path(), sys.stdout.buffer).serve(sys.stdin.buffer)
    finally:
        signal.signal(signal.SIGINT, usual)
