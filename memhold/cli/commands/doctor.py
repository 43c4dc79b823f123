import sys

import click

from memhold.cli.session import Session, remote
from memhold.client.doctor.run import run_checks
from memhold.text.quoting import printable

_COLOURS = {"pass": "green", "warn": "yellow", "fail": "red"}


@click.command("doctor")
@click.option("--strict", is_flag=True, help="Count warnings as failures.")
@remote
def command(session: Session, strict: bool) -> None:
    """Check the server and this machine's set-up, and name the fix for each failure."""
    checks = []
    for check in run_checks(session.url, session.token):
        checks.append(check)
        if not session.as_json:
            status = click.style(check.status, fg=_COLOURS[check.status])
            fix = f"\n{'':22}Fix: {check.fix}" if check.fix else ""
            click.echo(f"{status}  {check.name:15} {printable(check.detail + fix)}")
    ok = not any(check.status == "fail" or (strict and check.status == "warn") for check in checks)
    session.show(
        {"ok": ok, "checks": [check._asdict() for check in checks]}, "No failures." if ok else "See the fixes above."
    )
    sys.exit(0 if ok else 1)
