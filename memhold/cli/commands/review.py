from typing import Any

import click

from memhold.cli import bulk
from memhold.cli.session import Reply, Session, remote

_namespace_option = click.option("-n", "--namespace", help="A name or a pattern.")
_author_option = click.option("--author", help="Only this agent's.")


def _render(page: Reply) -> str:
    entries = []
    for proposal in page["proposals"]:
        lines = [f"#{proposal['id']}  {proposal['action']} in {proposal['namespace']}, by {proposal['author']}"]
        lines += [f"now #{target['id']}: {target['snippet']}" for target in proposal["targets"]]
        lines += [f"{name}: {value}" for name, value in proposal["changes"].items() if value not in ("", [])]
        lines += [f"contradicts #{other['id']}: {other['snippet']}" for other in proposal.get("conflicts", ())]
        lines += [proposal["target_changed"]] if proposal["target_changed"] else []
        lines += [f"Shortened. See: memhold review show {proposal['id']}"] if proposal["shortened"] else []
        entries.append("\n".join(lines).replace("\n", "\n    "))
    more = [f"For more: --after-id {page['next_after_id']}"] if page["next_after_id"] else []
    return "\n\n".join([*entries, *more]) or "No proposals are waiting."


@click.group("review")
def command() -> None:
    """Decide on proposed changes, and dismiss or report conflicts."""


@command.command("list")
@_namespace_option
@click.option("--after-id", metavar="ID", help="From the page before.")
@remote
def listing(session: Session, **arguments: Any) -> None:
    """List the proposals that you may review, and your own."""
    session.tool("memory_review", _render, **arguments)


@command.command()
@click.argument("id")
@remote
def show(session: Session, id: str) -> None:
    """Show one proposal whole."""
    session.tool("memory_review", _render, id=id)


@command.command()
@click.option("--force", is_flag=True, help="Even if its target has changed since. For one id.")
@_namespace_option
@_author_option
@bulk.choice_options
@remote
def approve(session: Session, force: bool, **options: Any) -> None:
    """Make proposed changes, by id or by filter."""
    if bulk.is_single(options):
        session.tool("memory_review", action="approve", id=options["ids"][0], force=force)
    elif force:
        raise click.UsageError("--force takes one id: look at each proposal whose target has changed.")
    else:
        bulk.run(session, "approve", options)


@command.command()
@_namespace_option
@_author_option
@bulk.choice_options
@remote
def reject(session: Session, **options: Any) -> None:
    """Turn proposals down, or withdraw your own, by id or by filter."""
    if bulk.is_single(options):
        session.tool("memory_review", action="reject", id=options["ids"][0])
    else:
        bulk.run(session, "reject", options)


@command.command()
@click.argument("id")
@click.argument("namespace")
@remote
def offer(session: Session, id: str, namespace: str) -> None:
    """Propose a copy of a private memory for a shared NAMESPACE."""
    session.tool("memory_review", action="offer", id=id, namespace=namespace)


@command.command()
@click.argument("ids", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Take an earlier dismissal back.")
@remote
def dismiss(session: Session, ids: tuple[str, ...], undo: bool) -> None:
    """Say that these memories neither conflict nor repeat each other."""
    session.tool("memory_review", action="dismiss", ids=ids, undo=undo)


@command.command()
@click.argument("ids", nargs=2)
@remote
def report(session: Session, ids: tuple[str, str]) -> None:
    """Say that two memories conflict, for a person to settle."""
    session.tool("memory_review", action="report", ids=ids)
