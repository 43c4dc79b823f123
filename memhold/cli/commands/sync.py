import json
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from memhold.cli.session import Session, not_empty, remote
from memhold.cli.sync_report import describe, sync_with_progress
from memhold.client.sync import watching
from memhold.client.sync.folder import Folder
from memhold.client.transports import through_urllib
from memhold.errors import Invalid, MemholdError
from memhold.text.quoting import printable


@click.command("sync")
@click.argument("folder", required=False, callback=not_empty)
@click.option("-n", "--namespace", callback=not_empty, help="Default: the checkout's project.")
@click.option("--include", multiple=True, metavar="PATTERN", help="Also these files, such as '*.pdf'; may be repeated.")
@click.option("--exclude", multiple=True, metavar="PATTERN", help="Not these files; may be repeated.")
@click.option("--dry-run", is_flag=True, help="Show what would change, and send nothing.")
@click.option("--watch", is_flag=True, help="Keep running, and sync whenever the folder changes.")
@click.option("--force", is_flag=True, help="Even from another branch, an older commit or another repository.")
@remote
def command(
    session: Session,
    folder: str | None,
    namespace: str | None,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    dry_run: bool,
    watch: bool,
    force: bool,
) -> None:
    """Mirror a checkout's documents into its project, and mark the notes that the code has moved on from.

    By default these are the Markdown, reStructuredText and agents' rule files that git tracks. FOLDER narrows it to a
    part of a checkout, or is any folder, with --namespace. Running it again changes nothing, and resumes it if it was
    interrupted.
    """
    if watch and (dry_run or force):
        raise click.UsageError("--watch goes with neither --dry-run nor --force. Run those once without it.")
    session = replace(session, transport=through_urllib)  # loading httpx would be a fifth of an unchanged sync
    look = partial(Folder, Path(folder) if folder else None, include, exclude)
    first = look()
    target = namespace.strip().lower() if namespace else _project_namespace(session, first)
    if watch:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            watching.watch(look, partial(_sync_watched, session, target), _complain)
        return
    summary = sync_with_progress(session, first, target, dry_run=dry_run, force=force)
    session.show(summary.as_json(), describe(summary))
    if summary.failures:
        sys.exit(1)


def _project_namespace(session: Session, folder: Folder) -> str:
    project = session.project(folder.root / folder.scope) if folder.git else None
    if project is None:
        raise Invalid(f"git does not track {folder.root}, so it has no project. Name one: --namespace projects/NAME")
    if project.problem:
        raise Invalid(f"Nothing was synced, since {project.problem}")
    return project.namespace


def _sync_watched(session: Session, namespace: str, folder: Folder) -> None:
    """With --json, each sync is one line."""
    summary = sync_with_progress(session, folder, namespace)
    if session.as_json:
        click.echo(json.dumps(summary.as_json()))
    else:
        session.show(summary.as_json(), describe(summary))


def _complain(error: MemholdError) -> None:
    click.echo(f"Not synced, still watching: {printable(error.message)}", err=True)
