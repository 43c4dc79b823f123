import json
import signal
import sys
import threading
from contextlib import suppress
from dataclasses import asdict

import click

from memhold.cli.session import json_option
from memhold.errors import CannotStart


@click.command("demo")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any that is free.")
@json_option
def command(port: int, as_json: bool) -> None:
    """Look around the console, on a throwaway server with an invented team."""
    if sys.platform == "win32":
        raise CannotStart("The server runs on Linux and macOS. On Windows, use WSL.")
    from memhold.server.demo.running import demo

    # Every way of stopping removes the folder, as Ctrl-C does.
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    click.echo("Inventing a team. The first run also fetches the embedding model.", err=True)
    with suppress(KeyboardInterrupt), demo(port) as running:
        people = ", ".join(f"{name} ({role})" for name, role in running.people.items())
        lines = [
            f"\n  Open      {running.url}/sign-in?team={running.team}",
            f"  User      {people}",
            f"  Password  {running.password}",
            "\nNothing here is real, and nothing is kept. Ctrl-C stops the server and deletes its data.",
        ]
        click.echo(json.dumps(asdict(running)) if as_json else "\n".join(lines))
        threading.Event().wait()
