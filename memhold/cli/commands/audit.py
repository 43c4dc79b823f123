import sys
from typing import Any

import click

from memhold.cli.layout import table
from memhold.cli.session import Session, managing, not_empty, remote, tenant_option


@click.group("audit")
def command() -> None:
    """The log of every change to memories, people, keys and grants."""


@command.command("list")
@click.option("--agent", help="Only this agent's changes.")
@click.option("-n", "--namespace", help="A name or a pattern.")
@click.option("--action", help="Such as memory.forget, or 'key.*'.")
@click.option("--target", help="A memory's id, a name or a key's id.")
@click.option("--since", metavar="TIME", help="ISO 8601, or a time ago (2h).")
@click.option("--limit", type=int, help="Default: 50.")
@click.option("--cursor", help="From the page before.")
@tenant_option
@remote
def listing(session: Session, **arguments: Any) -> None:
    """List the changes that you may see, newest first."""
    page = session.request("GET", "/audit", **arguments)
    rows = [entry | {"detail": [f"{k}={v}" for k, v in entry["detail"].items()]} for entry in page["entries"]]
    text = table(rows, "at", "actor", "credential", "action", "target", "namespace", "detail", empty="No changes.")
    session.show(page, text + (f"\nFor more: --cursor={page['next_cursor']}" if page["next_cursor"] else ""))


@command.command()
@click.option(
    "--expect",
    metavar="HASH",
    callback=not_empty,
    help="A head that an earlier check printed. It must still be in the log.",
)
@managing
def verify(session: Session, expect: str | None) -> None:
    """Check that no entry was altered or removed."""
    reply = session.request("GET", "/audit/verify", expect=expect)
    lines = [
        f"{log['log']}: {log['problem'] or 'intact'}" + (f", head {log['head']}" if log.get("head") else "")
        for log in reply["logs"]
    ]
    session.show(reply, "\n".join(lines))
    sys.exit(0 if reply["ok"] else 1)
