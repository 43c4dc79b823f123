from typing import Any

import click

from memhold.cli.session import Reply, Session, remote


def _render(page: Reply) -> str:
    entries = []
    for proposal in page["proposals"]:
        lines = [f"#{proposal['id']}  {proposal['action']} in {proposal['namespace']}, by {proposal['author']}"]
        lines += [f"now #{target['id']}: {target['snippet']}" for target in proposal["targets"]]
        lines += [f"{name}: {value}" for name, value in proposal["changes"].items() if value not in ("", [])]
        lines += [proposal["target_changed"]] if proposal["target_changed"] else []
        lines += [f"Shortened. See: memhold review show {proposal['id']}"] if proposal["shortened"] else []
        entries.append("\n".join(lines).replace("\n", "\n    "))
    more = [f"For more: --after-id {page['next_after_id']}"] if page["next_after_id"] else []
    return "\n\n".join([*entries, *more]) or "No proposals are waiting."


@click.group("review")
def command() -> None:
    """Decide on proposed changes, and dismiss or report conflicts."""


@command.command("list")
@click.option("-n", "--namespace", help="A name or a pattern.")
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
@click.argument("id")
@click.option("--force", is_flag=True, help="Even if its target has changed since.")
@remote
def approve(session: Session, id: str, force: bool) -> None:
    """Make a proposed change."""
    session.tool("memory_review", action="approve", id=id, force=force)


@command.command()
@click.argument("id")
@remote
def reject(session: Session, id: str) -> None:
    """Turn a proposal down, or withdraw your own."""
    session.tool("memory_review", action="reject", id=id)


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
