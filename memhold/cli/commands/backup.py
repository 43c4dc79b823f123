import base64
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from memhold.cli.layout import counted, table
from memhold.cli.session import Reply, Session, confirm, managing, operating, yes_option
from memhold.client.http import Refused, Unreachable
from memhold.client.whole_file import replacing
from memhold.errors import Invalid

_FILE = click.Path(dir_okay=False, path_type=Path)
_QUIET_SECONDS = 2


@click.group("backup")
def command() -> None:
    """Copies in a bucket, and backups to a file. For the operator."""


@contextmanager
def _progress(doing: str) -> Iterator[Callable[[int, int], None]]:
    """One line that is rewritten on a terminal, and a line every few seconds in a log."""
    began = shown = time.monotonic()
    terminal = sys.stderr.isatty()

    def report(done: int, total: int) -> None:
        nonlocal shown
        if terminal or time.monotonic() - shown > _QUIET_SECONDS:
            shown = time.monotonic()
            line = f"{doing}: {done} of {total} done, {shown - began:.0f} s"
            click.echo(f"\r{line}" if terminal else line, err=True, nl=not terminal)

    try:
        yield report
    finally:
        if terminal:
            click.echo("\r\x1b[K", err=True, nl=False)


def _follow(doing: str, events: Iterator[Reply], on_data: Callable[[bytes], object] = len) -> Reply:
    with _progress(doing) as report:
        for event in events:
            if "result" in event:
                result: Reply = event["result"]
                return result
            if "error" in event:
                raise Refused(503, event)
            report(event["progress"]["done"], event["progress"]["total"])
            on_data(base64.b64decode(event.get("data", "")))
    raise Unreachable("The server's answer ended early. Run the command again.")


def _run(session: Session, doing: str, method: str, path: str, **arguments: Any) -> Reply:
    return _follow(doing, session.client.stream(method, f"/backup/{path}", {"tenant": session.tenant, **arguments}))


def _conclude(session: Session, reply: Reply, describe: Callable[[list[Reply]], str]) -> None:
    sound = [found for found in reply["databases"] if not found["problems"]]
    problems = [f"FAILED {found['name']}: {problem}" for found in reply["databases"] for problem in found["problems"]]
    session.show(reply, "\n".join([describe(sound), *problems] if sound or not problems else problems))
    sys.exit(0 if reply["ok"] else 1)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.2f} MB"


@command.command()
@managing
def status(session: Session) -> None:
    """Show how far the bucket is behind."""
    reply = session.request("GET", "/backup/status")
    if reply["mode"] != "bucket":
        lines = [reply["advice"]]
    else:
        verdict = "Copies are working" if reply["ok"] else "Copies are NOT up to date"
        lines = [f"{verdict}: {reply['lag_seconds']:.1f} s behind, kept for {reply['retention_days']:g} days."]
        lines += filter(None, [reply["problem"]])
        own_problems = any(found["problem"] not in (None, reply["problem"]) for found in reply["databases"])
        lines.append(table(reply["databases"], "name", "lag_seconds", "copied_at", *["problem"] * own_problems))
    session.show(reply, "\n".join([*lines, *(f"Set aside for you: {path}" for path in reply["set_aside"])]))


@command.command()
@managing
def now(session: Session) -> None:
    """Upload all that is waiting, and add snapshots."""
    reply = _run(session, "Copying", "POST", "now")
    _conclude(session, reply, lambda done: f"Up to date in the bucket: {counted(len(done), 'database')}.")


@command.command("list")
@managing
def listing(session: Session) -> None:
    """Show the times that each tenant can be taken back to."""

    def describe(held: list[Reply]) -> str:
        rows = [found | {"snapshots": len(found["snapshots"]), "size": _megabytes(found["bytes"])} for found in held]
        return table(rows, "name", "earliest", "latest", "snapshots", "objects", "size")

    _conclude(session, _run(session, "Listing", "GET", "copies"), describe)


@command.command()
@click.argument("file", type=_FILE, required=False)
@managing
def verify(session: Session, file: Path | None) -> None:
    """Prove the copies. Restores them to a scratch folder and compares every row. With FILE, checks that backup."""
    if file is None:
        reply = _run(session, "Verifying", "POST", "verify")
        heading, columns = "Restored, and equal to the live data:", ["objects", "rows"]
    else:
        from memhold.server.backups import stopped

        with _progress("Verifying") as report:
            reply = stopped.verify_file(file, report)
        heading, columns = f"{file} is sound, as of {reply['at']}:", ["memories"]
    _conclude(session, reply, lambda sound: f"{heading}\n{table(sound, 'name', *columns)}")


@command.command()
@yes_option
@managing
def purge(session: Session, yes: bool) -> None:
    """Delete the bucket's older copies. Erased text leaves it now, and one new snapshot stays."""
    confirm(f"Delete all older copies of {session.tenant or 'every tenant'}? No earlier time can be restored.", yes)
    reply = _run(session, "Purging", "POST", "purge")
    _conclude(session, reply, lambda done: f"Deleted {sum(found['deleted'] for found in done)} older objects.")


@command.command()
@click.argument("file", type=_FILE)
@operating
def save(session: Session, file: Path) -> None:
    """Write the accounts and every vault to FILE, a zip file. It is not encrypted."""
    try:
        with replacing(file) as target:
            reply = _follow("Saving", session.client.stream("GET", "/backup/file"), target.write)
    except OSError as error:
        raise Invalid(f"Cannot write {file}: {error.strerror}.") from error
    reply |= {"file": str(file), "bytes": file.stat().st_size}
    session.show(reply, f"Saved {counted(reply['tenants'], 'tenant')} to {file} ({_megabytes(reply['bytes'])}).")


@command.command()
@click.argument("file", type=_FILE, required=False)
@click.option("--at", metavar="TIME", help="Rewind one tenant to this time: 2026-03-14T09:30:00Z, or 2h.")
@click.option("--data", type=click.Path(path_type=Path), help="The data folder to fill. Default: MEMHOLD_DATA.")
@click.option("--partial", is_flag=True, help="If the bucket's copy is damaged, take what comes before the damage.")
@yes_option
@managing
def restore(session: Session, file: Path | None, at: str | None, data: Path | None, partial: bool, yes: bool) -> None:
    """Rewind a tenant, or restore FILE or the bucket.

    With --at, a running server takes one tenant's memories back to that time. People, keys and grants stay as they
    are, and it can be undone. Otherwise this works on the data folder of a stopped server.
    """
    if at is not None:
        if file or data or partial:
            raise Invalid("--at rewinds a tenant of a running server, so it takes no FILE, --data or --partial.")
        reply = _run(session, "Rewinding", "POST", "rewind", at=at)
        text = (
            f"{reply['tenant']} is as it was at {reply['at']}, with {counted(reply['memories'], 'memory', 'memories')}."
        )
        undo = f"\nTo undo: memhold backup restore --tenant {reply['tenant']} --at {reply['undo_at']}"
        session.show(reply, text + undo if reply["undo_at"] else text)
        return
    if session.tenant and file is None:
        raise Invalid("Say what to take the tenant back to: a time with --at, or a FILE. See `memhold backup list`.")
    from memhold.server.backups import stopped
    from memhold.server.settings import load_settings

    settings = load_settings(data=data)
    if file and stopped.in_use(settings):
        confirm(f"Replace {session.tenant or 'everything'} in {settings.data}? The present files are set aside.", yes)
    with _progress("Restoring") as report:
        if file:
            reply = stopped.restore_from_file(settings, file, session.tenant, report)
        else:
            reply = stopped.restore_from_bucket(settings, report, partial=partial)
    session.show(reply, f"Restored {counted(reply['tenants'], 'tenant')} to {reply['data']}. Next: memhold serve")
