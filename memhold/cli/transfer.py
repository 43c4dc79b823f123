"""What the import and export commands share: the operator's options, and the progress bar."""

import functools
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import click

from memhold.cli.session import Function, Session, remote


def transferring(function: Function) -> Function:
    """As `remote`. Only when asked for a whole tenant does it look for the operator key."""

    @click.option("--tenant", metavar="NAME", help="With the operator key: this whole tenant.")
    @click.option("--whole-tenant", is_flag=True, help="As --tenant, on a server that has only one.")
    @remote
    @functools.wraps(function)
    def run(session: Session, whole_tenant: bool, **options: Any) -> Any:
        session = replace(session, manages=whole_tenant)
        if whole_tenant and not session.client.request("GET", "/whoami")["operator"]:
            raise click.UsageError("--whole-tenant needs the operator key. Pass it with --token or MEMHOLD_TOKEN.")
        # Stopping as for Ctrl-C gives a summary, and removes the temporary copies of people's memories.
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return function(session, **options)
        finally:
            signal.signal(signal.SIGTERM, usual)

    return run


@contextmanager
def progress_bar(total: int | None) -> Iterator[Callable[[int, str], None]]:
    """Gives a function that takes how much is done and what to say. Shows nothing unless on a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, text: None
        return
    if find_spec("rich") is None:  # the light client, which is a third smaller without it
        try:
            yield lambda done, text: click.echo(f"\r{text[:79]:79}", nl=False, err=True)
        finally:
            click.echo(f"\r{'':79}\r", nl=False, err=True)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("Starting", total=total)
        yield lambda done, text: progress.update(task, completed=done, description=text)
