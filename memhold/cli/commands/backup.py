import base64
import shutil
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from memhold.cli.layout import counted, table
from memhold.cli.session import Session, confirm, managing, operating, yes_option
from memhold.client.http import Refused, Unreachable
from memhold.client.whole_file import replacing
from memhold.errors import Invalid
from memhold.schemas.backups import (
    BucketStatus,
    Database,
    DatabaseOutcome,
    HeldCopies,
    NoBucketStatus,
    Outcome,
    Outcomes,
    Progress,
    Purged,
    Rewound,
    SavedFile,
    VerifiedCopy,
)
from memhold.schemas.base import Reply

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


def _follow(
    doing: str, outcome: type[Outcome], lines: Iterator[dict[str, Any]], on_data: Callable[[bytes], object] = len
) -> Outcome:
    with _progress(doing) as report:
        for line in lines:
            if "result" in line:
                return outcome.model_validate(line["result"])
            if "error" in line:
                raise Refused(503, line)
            progress = Progress.model_validate(line["progress"])
            report(progress.done, progress.total)
            on_data(base64.b64decode(line.get("data", "")))
    raise Unreachable("The server's answer ended early. Run the command again.")


def _run(session: Session, doing: str, outcome: type[Outcome], method: str, path: str, **arguments: str) -> Outcome:
    lines = session.client.stream(method, f"/backup/{path}", {"tenant": session.tenant, **arguments})
    return _follow(doing, outcome, lines)


def _conclude(session: Session, reply: Outcomes[Database], describe: Callable[[list[Database]], str]) -> None:
    sound = [found for found in reply.databases if not found.problems]
    problems = [f"FAILED {found.name}: {problem}" for found in reply.databases for problem in found.problems]
    session.show(reply.as_json(), "\n".join([describe(sound), *problems] if sound or not problems else problems))
    sys.exit(0 if reply.ok else 1)


def _table(rows: Sequence[Reply], *columns: str) -> str:
    return table([row.as_json() for row in rows], *columns)


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.2f} MB"


@command.command()
@click.option("--strict", is_flag=True, help="Exit with 1 if the copies are behind, or no bucket is set.")
@managing
def status(session: Session, strict: bool) -> None:
    """Show how far the bucket is behind."""
    answer = session.request("GET", "/backup/status")
    reply = BucketStatus.model_validate(answer) if answer["mode"] == "bucket" else NoBucketStatus.model_validate(answer)
    if isinstance(reply, NoBucketStatus):
        lines = [reply.advice]
    else:
        verdict = "Copies are working" if reply.ok else "Copies are NOT up to date"
        lines = [f"{verdict}: {reply.lag_seconds:.1f} s behind, kept for {reply.retention_days:g} days."]
        lines += filter(None, [reply.problem])
        own_problems = any(found.problem not in (None, reply.problem) for found in reply.databases)
        lines.append(_table(reply.databases, "name", "lag_seconds", "copied_at", *["problem"] * own_problems))
    session.show(answer, "\n".join([*lines, *(f"Set aside for you: {path}" for path in reply.set_aside)]))
    if strict and (not reply.ok or reply.mode == "local"):
        sys.exit(1)


@command.command()
@managing
def now(session: Session) -> None:
    """Upload all that is waiting, and add snapshots."""
    reply = _run(session, "Copying", Outcomes[DatabaseOutcome], "POST", "now")
    _conclude(session, reply, lambda done: f"Up to date in the bucket: {counted(len(done), 'database')}.")


@command.command("list")
@managing
def listing(session: Session) -> None:
    """Show the times that each tenant can be taken back to."""

    def describe(held: list[HeldCopies]) -> str:
        rows = [h.as_json() | {"snapshots": len(h.snapshots or ()), "size": _megabytes(h.bytes or 0)} for h in held]
        return table(rows, "name", "earliest", "latest", "snapshots", "objects", "size")

    _conclude(session, _run(session, "Listing", Outcomes[HeldCopies], "GET", "copies"), describe)


@command.command()
@click.argument("file", type=_FILE, required=False)
@managing
def verify(session: Session, file: Path | None) -> None:
    """Prove the copies. Restores them to a scratch folder and compares every row. With FILE, checks that backup."""
    if file is None:
        copies = _run(session, "Verifying", Outcomes[VerifiedCopy], "POST", "verify")
        heading = "Restored, and equal to the live data:"
        _conclude(session, copies, lambda sound: f"{heading}\n{_table(sound, 'name', 'objects', 'rows')}")
        return
    from memhold.server.backups import stopped
    from memhold.server.settings import load_settings

    with _progress("Verifying") as report:
        checked = stopped.verify_file(load_settings(), file, report)
    heading = f"{file} is sound, as of {checked.at}:" if checked.ok else f"Sound in {file}, as of {checked.at}:"
    _conclude(session, checked, lambda sound: f"{heading}\n{_table(sound, 'name', 'memories')}")


@command.command()
@yes_option
@managing
def purge(session: Session, yes: bool) -> None:
    """Delete the bucket's older copies. Erased text leaves it now, and one new snapshot stays."""
    confirm(f"Delete all older copies of {session.tenant or 'every tenant'}? No earlier time can be restored.", yes)
    reply = _run(session, "Purging", Purged, "POST", "purge")
    _conclude(session, reply, lambda done: f"Deleted {sum(found.deleted or 0 for found in done)} older objects.")


@command.command()
@click.argument("file", type=_FILE)
@click.option("--encrypt", is_flag=True, help="Encrypt it with the server's MEMHOLD_BACKUP_KEY.")
@operating
def save(session: Session, file: Path, encrypt: bool) -> None:
    """Write the accounts and every vault to FILE, a zip file.

    Each database is checked first. A damaged vault is named and left out, and the exit status is then 1.
    """
    try:
        with replacing(file) as target:
            lines = session.client.stream("GET", "/backup/file", {"encrypt": "true"} if encrypt else {})
            reply = _follow("Saving", SavedFile, lines, target.write)
            if not reply.ok and file.is_file():
                reply.warnings.append(f"The earlier backup may be their last good one. It is now {_keep(file)}.")
    except OSError as error:
        raise Invalid(f"Cannot write {file}: {error.strerror}.") from error
    size = file.stat().st_size
    text = f"Saved {counted(reply.tenants, 'tenant')} to {file} ({_megabytes(size)}{', encrypted' * reply.encrypted})."
    failures = [f"FAILED {found.name}" for found in reply.failed]
    session.show(reply.as_json() | {"file": str(file), "bytes": size}, "\n".join([text, *failures]))
    sys.exit(0 if reply.ok else 1)


def _keep(file: Path) -> Path:
    """Copies a backup to a name that holds its time, before an incomplete one replaces it."""
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(file.stat().st_mtime))
    return Path(shutil.copy2(file, file.with_stem(f"{file.stem}-{stamp}")))


@command.command()
@click.argument("file", type=_FILE, required=False)
@click.option("--at", metavar="TIME", help="Rewind one tenant to this time: 2026-03-14T09:30:00Z, or 2h.")
@click.option("--data", type=click.Path(path_type=Path), help="The data folder to fill. Default: MEMHOLD_DATA.")
@click.option("--partial", is_flag=True, help="If the copy or FILE is damaged, restore what can be read.")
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
        done = _run(session, "Rewinding", Rewound, "POST", "rewind", at=at)
        text = f"{done.tenant} is as it was at {done.at}, with {counted(done.memories, 'memory', 'memories')}."
        undo = f"\nTo undo: memhold backup restore --tenant {done.tenant} --at {done.undo_at}"
        session.show(done.as_json(), text + undo if done.undo_at else text)
        return
    if session.tenant and file is None:
        raise Invalid("Say what to take the tenant back to: a time with --at, or a FILE. See `memhold backup list`.")
    from memhold.server.backups import stopped
    from memhold.server.settings import load_settings

    settings = load_settings(data=data)
    if file and stopped.in_use(settings):
        confirm(f"Replace {session.tenant or 'everything'} in {settings.data}? The present files are set aside.", yes)
    with _progress("Restoring") as report:
        if file is None:
            reply = stopped.restore_from_bucket(settings, report, partial=partial)
        elif session.tenant:
            reply = stopped.restore_tenant_from_file(settings, file, session.tenant)
        else:
            reply = stopped.restore_from_file(settings, file, report, partial=partial)
    session.show(reply.as_json(), f"Restored {counted(reply.tenants, 'tenant')} to {reply.data}. Next: memhold serve")
    sys.exit(0 if reply.ok else 1)
