"""Runs a sync with a progress bar, and puts what it did into words. `sync` and `init` share it."""

import sys
from collections.abc import Callable
from contextlib import ExitStack

from memhold.cli.layout import counted
from memhold.cli.session import Session
from memhold.cli.transfer import progress_bar
from memhold.client.retrying import Retrying
from memhold.client.sync.folder import Folder
from memhold.client.sync.run import sync
from memhold.client.sync.summary import CHANGES, Summary

_LISTED = 20


def sync_with_progress(
    session: Session, folder: Folder, namespace: str, *, dry_run: bool = False, force: bool = False
) -> Summary:
    with ExitStack() as bar:
        shows: list[Callable[[int, str], None]] = []

        def progress(done: int, total: int) -> None:
            if not shows:
                shows.append(bar.enter_context(progress_bar(total)))
            shows[0](done, f"{done:,} of {counted(total, 'file')}")

        post = Retrying(session.client, None)
        return sync(post, folder, namespace, dry_run=dry_run, force=force, progress=progress)


def describe(summary: Summary) -> str:
    counts, limit = summary.counts.model_dump(), sys.maxsize if summary.dry_run else _LISTED
    changes = [f"  {what:8}{path}" for what in CHANGES for path, one in sorted(summary.files.items()) if one == what]
    tally = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count) or "no files"
    at = f" at {summary.commit[:12]}" if summary.commit else ""
    lines = [f"{'Would sync' if summary.dry_run else 'Synced'} {summary.namespace}{at}: {tally}."]
    lines += _first(changes, limit)
    if summary.skipped:
        lines.append(f"Skipped {counted(len(summary.skipped), 'file')} with no document, such as {summary.skipped[0]}.")
    if summary.failures:
        lines.append(f"{counted(len(summary.failures), 'file')} failed:")
        lines += _first([f"  {path}: {reason}" for path, reason in summary.failures.items()], limit)
    if summary.stale:
        new = f", {len(summary.marked):,} of them new" if summary.marked else ""
        lines.append(f"{counted(summary.stale, 'note')} may be out of date{new}. `memhold report` lists them.")
        lines += _first([f"  #{number}: {reason}" for number, reason in summary.marked.items()], limit)
    if summary.cleared:
        lines.append(f"The code agrees again with {counted(summary.cleared, 'note')}.")
    if summary.batch:
        lines.append(f"To take it back: memhold undo --batch {summary.batch}")
    return "\n".join(lines)


def _first(lines: list[str], limit: int) -> list[str]:
    return lines[:limit] + ([f"  and {len(lines) - limit:,} more"] if len(lines) > limit else [])
